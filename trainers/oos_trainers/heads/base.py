"""The interface of a head."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from oos_trainers.arrays import Floats
from oos_trainers.parts import Part
from oos_trainers.rows import Inputs


@dataclass(frozen=True)
class Activations:
    """A row for each text, of the penultimate layer and of the last."""

    hidden: Floats
    outputs: Floats


class Head(Part, ABC):
    """A fitted head."""

    @abstractmethod
    def __call__(self, inputs: Inputs) -> Activations: ...
