"""A weighted sum of three standardised scores, which tend to fail on different texts."""

from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.geometry import distances
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations

PRIOR_SPREAD: Final = 0.2
PRIOR_SPREAD_ROWS: Final = 5
"""The prior standard deviation counts as this many rows, to steady the scale on small data."""
FAR_DEVIATIONS: Final = 1.5
"""A text counts as far from the learnt rows by as much as it is past this many deviations."""
BOOST_LIMIT: Final = 0.9
"""The boost of a tiny class raises its output no further than this, where 1 is a perfect match."""


@dataclass(frozen=True)
class FusedScores(Detector, kind="fused-scores"):
    """Fuses three scores of a `BlendedRidge`, with class outputs z and out-of-scope output o.

    1. The margin: `oos_weight` o - max z.
    2. The distance from z R to the nearest row of the class encoding R. The head is linear, so z R
       is what it would output if it had been trained toward R.
    3. One minus the mean similarity of the nearest in-scope rows.

    Far from every learnt row the first two level off, and say little. So past `far_from`, the
    third counts again, by `far_weight`.
    """

    neighbours: int
    centres: Floats
    weights: Floats
    codes: Floats
    """The encoding R."""
    boosts: Floats
    """A factor for each class's output. Ridge regression shrinks a tiny class's toward 0."""
    oos_weight: float
    far_weight: float = 0.0
    far_from: float = 0.0
    adds_codes: bool = False
    """Whether a text may have several classes. Its z R is then a sum of codes, and is near none of
    them. So the second score is minus its length, which is 0 where no class applies."""

    def with_known_classes(self, known: Ints) -> Self:
        return replace(self, codes=self.codes[known], boosts=self.boosts[known])

    def standardised(self, in_scope: Activations) -> Self:
        """Scale the weights by each score's spread on in-scope, out-of-sample activations."""
        scores = self._scores(in_scope)
        squares = len(scores) * scores.var(axis=0) + PRIOR_SPREAD_ROWS * PRIOR_SPREAD**2
        deviations = np.sqrt(squares / (len(scores) + PRIOR_SPREAD_ROWS))
        scales, centres = 1 / self.weights.sum() / deviations, scores.mean(axis=0)
        return replace(
            self,
            centres=centres,
            weights=self.weights * scales,
            far_weight=float(self.far_weight * scales[-1]),
            far_from=float(centres[-1] + FAR_DEVIATIONS * deviations[-1]),
        )

    def __call__(self, activations: Activations) -> DetectorOutput:
        scores = self._scores(activations)
        fused = (scores - self.centres) @ self.weights
        fused += self.far_weight * np.maximum(scores[:, -1] - self.far_from, 0)
        return DetectorOutput(activations.outputs[:, :-1] * self.boosts, fused)

    def _scores(self, activations: Activations) -> Floats:
        outputs = self._evened(activations.outputs[:, :-1].astype(np.float64))
        margin = self.oos_weight * activations.outputs[:, -1] - outputs.max(axis=1)
        if self.adds_codes:
            by_codes = -np.sqrt(np.linalg.norm(clear_outputs(outputs) @ self.codes, axis=1))
        else:
            by_codes = distances(outputs @ self.codes, self.codes).min(axis=1)
        to_rows = 1 - activations.hidden[:, : self.neighbours].mean(axis=1)
        return np.column_stack([margin, by_codes, to_rows])

    def _evened(self, outputs: Floats) -> Floats:
        """Where a tiny class is the best, make the outputs look as if it were of the usual size."""
        rows, best = np.arange(len(outputs)), np.argmax(outputs * self.boosts, axis=1)
        boost, top = self.boosts[best], outputs[rows, best]
        evened = outputs / boost[:, None]
        evened[rows, best] = np.maximum(top, np.minimum(top * boost, BOOST_LIMIT))
        return np.asarray(evened)


def clear_outputs(outputs: Floats) -> Floats:
    """Squared, so that the many small outputs of a strange text do not add up to a class."""
    return np.asarray(np.square(outputs.clip(0, 1)))
