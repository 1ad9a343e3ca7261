"""The interface of a detector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from oos_trainers.arrays import Floats
from oos_trainers.heads.base import Activations
from oos_trainers.parts import Part


@dataclass(frozen=True)
class Scores:
    classes: Floats
    """(texts, classes). Larger is a better match."""
    oos: Floats
    """(texts,). Larger is more out of scope."""


class Detector(Part, ABC):
    """A fitted detector. A text's scores never depend on the other texts."""

    @abstractmethod
    def __call__(self, activations: Activations) -> Scores: ...
