"""Where the threshold of a model is set. A text that scores above it is rejected."""

import math
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores

PRIOR_FRR: Final = 0.15
PRIOR_FRR_CLASSES: Final = 4
"""The prior FRR weighs as much as the FRR that was measured with this many unseen classes."""


def operating_threshold(scores: LeftOutScores, objective: Objective) -> float:
    """The threshold at the objective's operating point, with tomorrow's topics in mind.

    An out-of-scope row is easy to reject when other rows of its topic were learnt. So unseen
    classes make up a sixth of the out-of-scope rows that count, or all if the data has too few.
    """
    validation = scores.validation
    if scores.lacks_oos_rows:
        frr = _frr(validation, threshold_for_objective(scores.with_unseen_classes.curve, objective))
        if objective is Objective.EER:
            # A few classes may happen to be very easy or very hard to tell from the rest.
            weights = validation.class_scores.shape[1], PRIOR_FRR_CLASSES
            frr = float(np.average([frr, PRIOR_FRR], weights=weights))
        return threshold_rejecting(validation.in_scope_scores, frr)
    unseen = evenly_spaced(scores.unseen, math.ceil(validation.is_oos.sum() / 5))
    is_oos = np.append(validation.is_oos, np.ones(len(unseen), bool))
    return threshold_for_objective(
        ErrorCurve(np.append(validation.oos_score, unseen), is_oos), objective
    )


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
