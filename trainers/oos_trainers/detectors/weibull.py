"""Weibull models of a class's most extreme rows, as libMR's FitHigh defines them."""

from dataclasses import dataclass
from typing import Final, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations

STEEP: Final = 50.0
"""The shape parameter for a constant tail. It gives nearly a step, just past that distance."""


@dataclass(frozen=True)
class Weibull(Component, kind="weibull"):
    """P(outlier | x) = 1 - exp(-((x - least + 1) / scale)^shape), and 0 below least - 1."""

    least: float
    scale: float
    shape: float

    @classmethod
    def fit(cls, distances: Floats, tail_size: int, pooled: Floats | None = None) -> Self:
        """Fit by maximum likelihood to the `tail_size` largest distances, or to all if fewer.

        A constant tail cannot be fitted, so the `pooled` distances are used in its place.
        """
        tail = np.sort(distances.astype(np.float64))[-tail_size:]
        if len(tail) and np.ptp(tail) > 1e-6:
            return cls(float(tail[0]), *_maximum_likelihood(np.log1p(tail - tail[0])))
        if pooled is not None:
            return cls.fit(pooled, tail_size)
        return cls(float(tail.max(initial=0)), scale=1.1, shape=STEEP)

    @property
    def median(self) -> float:
        """The distance at which a text is as likely an outlier as not."""
        return float(self.least - 1 + self.scale * np.log(2) ** (1 / self.shape))

    def hazard(self, distances: Floats) -> Floats:
        """The cumulative hazard, -log P(inclusion), which still grows where P rounds to 0."""
        ratios = np.maximum(distances.astype(np.float64) - self.least + 1, 1e-300) / self.scale
        return np.asarray(np.exp(np.minimum(self.shape * np.log(ratios), 700)))

    def outlier_probability(self, distances: Floats) -> Floats:
        return -np.expm1(-self.hazard(distances))


def _maximum_likelihood(logs: Floats) -> tuple[float, float]:
    """Return scale and shape. It works in log space, as a narrow tail's shape reaches thousands."""

    def slope(log_shape: float) -> float:
        shape = np.exp(log_shape)
        return float(1 / shape + logs.mean() - softmax(shape * logs) @ logs)

    shape = float(np.exp(brentq(slope, -10, 30)))
    return float(np.exp((logsumexp(shape * logs) - np.log(len(logs))) / shape)), shape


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
