"""The least confidences at which labels, and rejections, are right often enough to be sure.

The candidates are taken in order of confidence. The cut is the loosest at which a low quantile of
their precision, over bootstrap draws, still meets the aim. So few labels mean a wide margin.
"""

import math
from dataclasses import dataclass
from typing import Final, Self

import numpy as np

from oos_trainers.calibration.confidence import ASSUMED_OOS_SHARE
from oos_trainers.calibration.live import Draw, LiveEstimate, bootstrap_weights, widened
from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.label_sets import OOS
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores, Reason, Scores
from oos_trainers.model.confidence import Confidence

DRAWS: Final = 100
LOW_QUANTILE: Final = 0.2
MIN_CONFIDENCE: Final = 0.5
"""An answer that is likelier wrong than right is never sure, however well the others do."""
MIN_SHARE: Final = 0.05
"""A precision that leaves fewer of the texts answered does not count as held."""
NEVER: Final = 2.0


@dataclass(frozen=True)
class Cut:
    confidence: float
    is_held: bool
    """If not, the cut is the one with the highest `low`."""
    low: float
    estimate: float

    def more_labels(self, aim: float, labels: int) -> int | None:
        """The margin shrinks with the root of their number."""
        if self.is_held or self.estimate <= aim:
            return None
        factor = min(((self.estimate - self.low) / (self.estimate - aim)) ** 2, 100)
        return 50 * math.ceil(labels * (factor - 1) / 50)


@dataclass(frozen=True)
class Mix:
    """The texts that a model will meet: live traffic or, if none is labelled, validation rows."""

    texts: Scores
    draws: list[Draw]
    """The first is the plain estimate."""
    labels: int
    is_live: bool

    @classmethod
    def of(cls, scores: LeftOutScores, confidence: Confidence) -> Self:
        rngs = None, *[np.random.default_rng(0)] * DRAWS
        if live := LiveEstimate.of(scores):
            return cls(
                live.texts, [live.draw(rng, confidence) for rng in rngs], len(live.is_fair), True
            )
        rows, mass = _with_stand_ins(scores)
        oos, right = 1.0 * rows.is_oos, 1.0 * rows.has_right_classes
        draws = [Draw(mass * bootstrap_weights(rng, len(mass)), oos, right) for rng in rngs]
        return cls(rows, draws, len(scores.validation.labels), False)

    def cut(self, confidences: Floats, among: Mask, aim: float, *, of_labels: bool) -> Cut:
        order = np.flatnonzero(
            among & (self.texts.reasons == Reason.SCORE) & (confidences >= MIN_CONFIDENCE)
        )
        order = order[np.argsort(-confidences[order], kind="stable")]
        mass = np.array([draw.mass[order] for draw in self.draws])
        right = np.array([(draw.right if of_labels else draw.oos)[order] for draw in self.draws])
        is_enough = mass[0].cumsum() >= MIN_SHARE * self.draws[0].mass.sum()
        if not is_enough.any():
            return Cut(NEVER, False, 0, 0)
        # One more wrong answer keeps a few rows that happen to be right from looking certain.
        unseen = np.append(0, np.random.default_rng(0).exponential(size=DRAWS))[:, None]
        precision = (mass * right).cumsum(axis=1) / (mass.cumsum(axis=1) + unseen)
        low = np.quantile(widened(np.median(precision, axis=0), precision), LOW_QUANTILE, axis=0)
        held = np.flatnonzero(is_enough & (low >= aim))
        at = held[-1] if len(held) else np.argmax(low * is_enough)
        return Cut(
            float(confidences[order[at]]), bool(len(held)), float(low[at]), float(precision[0, at])
        )


def _with_stand_ins(scores: LeftOutScores) -> tuple[LabelledScores, Floats]:
    """As for the confidence, unseen classes are half of what is out of scope, or all of it."""
    rows, known = scores.validation, scores.validation[~scores.validation.is_oos]
    n_oos = rows.is_oos.sum() / 2
    if scores.lacks_oos_rows:
        n_oos = len(known.labels) * ASSUMED_OOS_SHARE / (1 - ASSUMED_OOS_SHARE)
    # An unseen row kept only its score, so it borrows the class scores of a row that scored alike.
    order = np.argsort(known.oos_score)
    alike = order[np.searchsorted(known.oos_score[order], scores.unseen).clip(max=len(order) - 1)]
    unseen = Scores.of_classifier(known.class_scores[alike], scores.unseen)
    mass = np.append(np.where(rows.is_oos, 0.5, 1), np.full(len(alike), n_oos / max(len(alike), 1)))
    return LabelledScores.concatenate([rows, unseen.against(np.full(len(alike), OOS))]), mass
