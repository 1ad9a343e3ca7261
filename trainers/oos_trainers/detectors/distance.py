"""Detectors that score a text by its distance to the nearest code, mean or row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import distances
from oos_trainers.detectors.base import Detector, DetectorOutput, IncrementalDetector
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class DistanceRule(Detector, kind="distance-rule"):
    """The score is the distance to the nearest code, min over classes i of |z - r_i|.

    Pinhanez and Cavalin, equations 7 to 9.
    """

    codes: Floats

    def __call__(self, activations: Activations) -> DetectorOutput:
        to_codes = distances(activations.outputs, self.codes)
        return DetectorOutput(classes=1 / (1 + to_codes), oos=to_codes.min(axis=1))


@dataclass(frozen=True)
class NearestMean(DistanceRule, IncrementalDetector, kind="nearest-mean"):
    def with_class(self, activations: Activations, seed: int) -> Self:
        return type(self)(np.vstack([self.codes, activations.outputs.mean(axis=0)]))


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
