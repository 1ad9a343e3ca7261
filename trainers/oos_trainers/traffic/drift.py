"""Tests whether traffic scores higher than the rows that set a model's threshold."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.origins import Use
from oos_trainers.metrics.scores import Reason
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.traffic.scored import ScoredTraffic

FALSE_ALARM_RATE: Final = 0.05
MIN_TEXTS: Final = 20


@dataclass(frozen=True)
class Drift:
    alarm: bool
    reason: str
    p_value: float | None = None


def drift(traffic: ScoredTraffic, fitted: FittedClassifier) -> Drift:
    """Each distinct new text counts once, as repeats are not independent draws.

    Texts that a rule rejects have no score to compare, and count on neither side.
    """
    reference, name = _reference(fitted)
    scores = traffic.oos_score[traffic.is_new & ~traffic.is_ruled_out]
    if min(len(scores), len(reference)) < MIN_TEXTS:
        return Drift(
            False,
            f"Drift cannot be tested on {len(scores)} new texts and {len(reference)} {name}. "
            f"It needs {MIN_TEXTS} of each.",
        )
    p_value = savage_test(scores, reference)
    now, then = (np.mean(each > fitted.threshold) for each in (scores, reference))
    alarm = p_value < FALSE_ALARM_RATE
    shares = f"{now:.0%} of its {len(scores)} new texts are rejected, "
    shares += f"against {then:.0%} of the model's {len(reference)} {name}"
    if alarm:
        return Drift(True, f"The traffic is further out of scope: {shares}.", p_value)
    verdict = (
        "Chance could explain that, but so could drift" if now > then else "That shows no drift"
    )
    blind = (
        "The test sees only the scores, so it can miss a new topic that takes an old one's place"
    )
    return Drift(False, f"{shares}. {verdict}. {blind}.", p_value)


def _reference(fitted: FittedClassifier) -> tuple[Floats, str]:
    """Calibration rows of one kind are no sample of anything that traffic could match."""
    if traffic := fitted.left_out.traffic:
        return np.unique(
            traffic.oos_score[traffic.reasons == Reason.SCORE]
        ), "texts of earlier traffic"
    if (calibration := fitted.left_out.usable(Use.CALIBRATE)).has_both_kinds:
        return calibration.oos_score[~calibration.is_ruled_out], "calibration rows"
    return fitted.validation.oos_score[~fitted.validation.is_ruled_out], "validation rows"


def savage_test(scores: Floats, reference: Floats) -> float:
    """The one-sided p-value of Savage's rank test, by the normal approximation.

    Each rank is replaced by the expected value of an exponential order statistic. That weighs the
    highest scores most, which is where a new topic shows.
    """
    pooled = np.concatenate([scores, reference])
    by_rank = np.cumsum(1 / np.arange(len(pooled), 0, -1))
    _, tie, sizes = np.unique(pooled, return_inverse=True, return_counts=True)
    values = (np.add.reduceat(by_rank, np.cumsum(sizes) - sizes) / sizes)[tie]
    variance = values.var(ddof=1) * len(scores) * len(reference) / len(pooled)
    excess = values[: len(scores)].sum() - len(scores) * values.mean()
    return NormalDist().cdf(-excess / np.sqrt(variance)) if len(sizes) > 1 else 1.0
