"""Error rates as a product's owner would ask for them: so many of every hundred messages."""

import math
from dataclasses import dataclass

from oos_trainers.core.arrays import Mask
from oos_trainers.core.rows import OOS
from oos_trainers.metrics.intervals import wilson_interval
from oos_trainers.metrics.scores import LabelledScores


@dataclass(frozen=True)
class Count:
    """A count of every hundred, and its 95 % interval, rounded outward."""

    expected: int
    low: int
    high: int


@dataclass(frozen=True)
class PerHundred:
    answered: Count | None
    """Of off-topic messages. A count is None if there are no rows to measure it on."""
    turned_away: Count | None
    """Of real requests, as is the next."""
    misrouted: Count | None


def per_hundred(scores: LabelledScores, threshold: float) -> PerHundred:
    answers = scores.answers(threshold)
    real, labels = answers[~scores.is_oos], scores.labels[~scores.is_oos]
    return PerHundred(
        answered=_count(answers[scores.is_oos] != OOS),
        turned_away=_count(real == OOS),
        misrouted=_count((real != OOS) & (real != labels)),
    )


def _count(happened: Mask) -> Count | None:
    if not len(happened):
        return None
    share = float(happened.mean())
    low, high = wilson_interval(share, len(happened))
    return Count(round(100 * share), math.floor(100 * low), math.ceil(100 * high))
