"""Nearest neighbours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.detectors.base import DetectorOutput, IncrementalDetector
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class NearestRows(IncrementalDetector, kind="nearest-rows"):
    """Scores a class by the mean cosine of its k nearest rows. The OOS score is 1 - the best."""

    classes: tuple[Floats, ...]
    """The training vectors of each class."""
    k: int

    def __call__(self, activations: Activations) -> DetectorOutput:
        cosines = (activations.outputs @ rows.T for rows in self.classes)
        scores = np.column_stack([np.sort(each)[:, -self.k :].mean(axis=1) for each in cosines])
        return DetectorOutput(classes=scores, oos=1 - scores.max(axis=1))

    def with_class(self, activations: Activations, seed: int) -> Self:
        return replace(self, classes=(*self.classes, activations.outputs))
