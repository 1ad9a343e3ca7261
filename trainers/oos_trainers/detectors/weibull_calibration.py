"""Extreme-value calibration of one-against-the-rest scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.detectors.weibull import Weibull
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class WeibullCalibration(Detector, kind="weibull-calibration"):
    """The W-SVM of Scheirer, Jain and Boult (2014), without its one-class machine.

    P(class) = P(no lower than the class's own rows) P(higher than the other classes' rows),
    each from a Weibull model of the scores nearest the boundary.
    """

    members: tuple[Weibull, ...]
    others: tuple[Weibull, ...]

    @classmethod
    def fit(cls, activations: Activations, labels: Ints, tail_size: int) -> Self:
        columns = list(enumerate(activations.outputs.T))
        pooled = -activations.outputs[np.arange(len(labels)), labels]
        return cls(
            tuple(Weibull.fit(-scores[labels == c], tail_size, pooled) for c, scores in columns),
            tuple(Weibull.fit(scores[labels != c], tail_size) for c, scores in columns),
        )

    def __call__(self, activations: Activations) -> DetectorOutput:
        negative_logs = [
            members.hazard(-scores) - np.log(others.outlier_probability(scores).clip(min=1e-300))
            for members, others, scores in zip(
                self.members, self.others, activations.outputs.T, strict=True
            )
        ]
        return DetectorOutput(activations.outputs, np.log1p(np.min(negative_logs, axis=0)))
