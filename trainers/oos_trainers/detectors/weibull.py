"""A Weibull model of the largest distances in a class, as libMR's FitHigh defines it."""

from dataclasses import dataclass
from typing import Final, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component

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
