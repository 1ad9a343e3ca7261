"""The interfaces of a detector, and of a voter in the open-set ensemble."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.heads.base import Activations
from oos_trainers.metrics.scores import LabelledScores, Scores


@dataclass(frozen=True)
class DetectorOutput:
    classes: Floats
    """Class scores, shaped (texts, classes). Larger is a better match."""
    oos: Floats
    """One out-of-scope score for each text. Larger is more out of scope."""

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        return cls(
            classes=np.concatenate([block.classes for block in blocks]),
            oos=np.concatenate([block.oos for block in blocks], dtype=np.float64),
        )

    def of_users_classes(self, classes: Sequence[str]) -> Self:
        """A guard's clusters are one class, which scores as the best of them does."""
        return (
            self if classes[1:] else type(self)(self.classes.max(axis=1, keepdims=True), self.oos)
        )

    def against(self, label_sets: Ints) -> LabelledScores:
        return Scores.of_classifier(self.classes.astype(np.float32), self.oos).against(label_sets)


class Detector(Component, ABC):
    """A fitted detector. A text's scores never depend on the other texts."""

    @abstractmethod
    def __call__(self, activations: Activations) -> DetectorOutput: ...


class IncrementalDetector(Detector):
    """A detector that can learn one more class while its head stays as it is."""

    @abstractmethod
    def with_class(self, activations: Activations, seed: int) -> Self:
        """Return a copy with one more class at the end, fitted on that class's activations."""


@dataclass(frozen=True)
class Vote:
    affinity: Floats
    """Class scores, shaped (texts, classes). The voter votes for the largest."""
    margin: Floats
    """One value for each text. Above 0, the voter votes "unknown" instead."""


class Voter(Component, ABC):
    """A voter models each class from that class's rows alone, so classes can be added later."""

    @abstractmethod
    def __call__(self, vectors: Floats) -> Vote: ...

    @abstractmethod
    def with_class(self, vectors: Floats, seed: int) -> Self: ...
