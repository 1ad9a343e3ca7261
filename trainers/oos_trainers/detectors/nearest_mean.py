"""The distance rule, with each class's mean output as its code."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oos_trainers.detectors.base import IncrementalDetector
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class NearestMean(DistanceRule, IncrementalDetector, kind="nearest-mean"):
    def with_class(self, activations: Activations, seed: int) -> Self:
        return type(self)(np.vstack([self.codes, activations.outputs.mean(axis=0)]))
