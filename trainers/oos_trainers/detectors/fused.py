"""A weighted sum of three standardised scores, which tend to fail on different texts."""

from dataclasses import dataclass
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations

PRIOR_SPREAD: Final = 0.2
PRIOR_SPREAD_ROWS: Final = 5
"""The prior standard deviation counts as this many rows, to steady the scale on small data."""


@dataclass(frozen=True)
class FusedScores(Detector, kind="fused-scores"):
    """Fuses three scores from a `BlendedRidge`, with class outputs z and out-of-scope output o.

    They are the margin o - max z, the distance from z to the nearest one-hot code, and 1 - the mean
    similarity of the nearest in-scope rows.
    """

    neighbours: int
    centres: Floats
    weights: Floats

    @classmethod
    def fit(cls, in_scope: Activations, neighbours: int, shares: Floats) -> Self:
        """Standardise the scores on in-scope activations, which must be out-of-sample."""
        scores = _scores(in_scope, neighbours)
        squares = len(scores) * scores.var(axis=0) + PRIOR_SPREAD_ROWS * PRIOR_SPREAD**2
        deviations = np.sqrt(squares / (len(scores) + PRIOR_SPREAD_ROWS))
        return cls(neighbours, scores.mean(axis=0), shares / shares.sum() / deviations)

    def __call__(self, activations: Activations) -> DetectorOutput:
        fused = (_scores(activations, self.neighbours) - self.centres) @ self.weights
        return DetectorOutput(classes=activations.outputs[:, :-1], oos=fused)


def _scores(activations: Activations, neighbours: int) -> Floats:
    classes, oos_output = activations.outputs[:, :-1].astype(np.float64), activations.outputs[:, -1]
    best = classes.max(axis=1)
    to_code = np.sqrt(np.maximum(np.sum(classes**2, axis=1) - 2 * best + 1, 0))
    to_rows = 1 - activations.hidden[:, :neighbours].mean(axis=1)
    return np.column_stack([oos_output - best, to_code, to_rows])
