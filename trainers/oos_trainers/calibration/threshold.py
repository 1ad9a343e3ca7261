"""Where the threshold of a model is set. A text that scores above it is rejected."""

from dataclasses import replace
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.origins import Origin
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.training.problem import are_in_one_fold

PRIOR_FRR: Final = 0.15
PRIOR_FRR_CLASSES: Final = 4
"""The prior FRR weighs as much as the FRR that was measured with this many unseen classes."""
WRITTEN_FRR_FACTOR: Final = 2
"""A teacher is asked for varied rows, which are about this much likelier to be rejected."""
MIN_ORIGINAL_ROWS: Final = 20
LOOKALIKE_DEVIATIONS: Final = 0.25


def operating_threshold(
    scores: LeftOutScores, objective: Objective, is_original: Mask | None = None
) -> float:
    """The threshold at the objective's operating point, with tomorrow's topics in mind.

    An out-of-scope row is easy to reject when other rows of its topic were learnt. So unseen
    classes make up half of the out-of-scope rows that count, or all if the data has too few.

    Such data is mostly made up, and its rows reword each other, as real texts will not. So its FRR
    is then kept on the validation rows that `is_original` marks.
    """
    validation, scores = scores.validation, _without_lookalikes(scores)
    if scores.lacks_oos_rows:
        frr = _frr(validation, threshold_for_objective(scores.with_unseen_classes.curve, objective))
        if objective is Objective.EER:
            # A few classes may happen to be very easy or very hard to tell from the rest.
            weights = validation.class_scores.shape[1], PRIOR_FRR_CLASSES
            frr = float(np.average([frr, PRIOR_FRR], weights=weights))
        # With one for each class, they are only the intents' names.
        if np.sum(scores.origins == Origin.STAND_IN) > validation.class_scores.shape[1]:
            frr = min(WRITTEN_FRR_FACTOR * frr, 0.5) if objective is Objective.EER else frr
        elif (
            is_original is not None
            and np.sum(is_original & ~validation.is_oos) >= MIN_ORIGINAL_ROWS
        ):
            validation = validation[is_original]
        return threshold_rejecting(validation.in_scope_scores, frr)
    unseen = evenly_spaced(scores.unseen, int(validation.is_oos.sum()))
    is_oos = np.append(validation.is_oos, np.ones(len(unseen), bool))
    return threshold_for_objective(
        ErrorCurve(np.append(validation.ranking_score, unseen), is_oos), objective
    )


def _without_lookalikes(scores: LeftOutScores) -> LeftOutScores:
    """Drop each unseen class that scores as if it were known, as "off" does beside "on".

    It is no new topic, and a threshold that caught it would reject most requests too.
    """
    known = scores.validation[are_in_one_fold(scores.validation.label_sets)]
    if len(known.labels) != len(scores.unseen):
        return scores
    rise, least = (
        scores.unseen - known.ranking_score,
        LOOKALIKE_DEVIATIONS * known.ranking_score.std(),
    )
    distinct = [n for n in np.unique(known.labels) if np.median(rise[known.labels == n]) > least]
    is_kept = np.isin(known.labels, distinct)
    return replace(scores, unseen=scores.unseen[is_kept]) if is_kept.any() else scores


def evenly_spaced(scores: Floats, count: int) -> Floats:
    """This many scores with the same distribution, or none if there are none."""
    return np.quantile(scores, (np.arange(count) + 0.5) / count) if len(scores) else scores


def threshold_with_same_frr(
    new: LabelledScores, old: LabelledScores, old_threshold: float
) -> float:
    """The threshold that gives `new` the same FRR as `old_threshold` gives `old`."""
    return threshold_rejecting(new.in_scope_scores, _frr(old, old_threshold))


def threshold_rejecting(in_scope_scores: Floats, share: float) -> float:
    """The threshold that is expected to reject `share` of new texts like the scored ones."""
    return float(np.quantile(in_scope_scores, 1 - share, method="weibull"))


def threshold_for_objective(curve: ErrorCurve, objective: Objective) -> float:
    return curve.threshold(int(objective.point(curve)))


def _frr(scores: LabelledScores, threshold: float) -> float:
    return float(np.mean(scores.in_scope_scores > threshold))
