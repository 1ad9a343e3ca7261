"""The interface of a detector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from oos_trainers.arrays import Floats, Ints
from oos_trainers.heads.base import Activations
from oos_trainers.metrics import Scored
from oos_trainers.parts import Part


@dataclass(frozen=True)
class Scores:
    classes: Floats
    """(texts, classes). Larger is a better match."""
    oos: Floats
    """(texts,). Larger is more out of scope."""

    def against(self, labels: Ints) -> Scored:
        return Scored(labels, self.classes.argmax(axis=1), self.oos)


class Detector(Part, ABC):
    """A fitted detector. A text's scores never depend on the other texts."""

    @abstractmethod
    def __call__(self, activations: Activations) -> Scores: ...


class IncrementalDetector(Detector):
    """A detector that can learn one more class while its head stays as it is."""

    @abstractmethod
    def with_class(self, activations: Activations, seed: int) -> Self:
        """With a new last class, from the activations of that class's rows."""
