"""Where the threshold of a model is set. A text that scores above it is rejected."""

from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores

PRIOR_FRR: Final = 0.15
PRIOR_FRR_CLASSES: Final = 4
"""The prior FRR weighs as much as the FRR that was measured with this many held-out classes."""


def threshold_for_objective(curve: ErrorCurve, objective: Objective) -> float:
    """The threshold at the objective's operating point. It needs in-scope and OOS rows."""
    return curve.threshold(int(objective.point(curve)))


def threshold_from_held_out_classes(
    validation: LabelledScores, held_out: LabelledScores, n_held_out: int, objective: Objective
) -> float:
    """The threshold of a classifier whose validation rows are all in scope.

    `held_out` has the scores of the same method, trained without `n_held_out` of the classes.
    Scores change with the classes, so the FRR is transferred rather than the threshold.
    """
    frr = _frr(held_out, threshold_for_objective(held_out.curve, objective))
    if objective is Objective.EER:
        # A few classes may happen to be very easy or very hard to tell from the rest.
        frr = (n_held_out * frr + PRIOR_FRR_CLASSES * PRIOR_FRR) / (n_held_out + PRIOR_FRR_CLASSES)
    return threshold_rejecting(validation.in_scope_scores, frr)


def threshold_with_same_frr(
    new: LabelledScores, old: LabelledScores, old_threshold: float
) -> float:
    """The threshold that gives `new` the same FRR as `old_threshold` gives `old`."""
    return threshold_rejecting(new.in_scope_scores, _frr(old, old_threshold))


def threshold_rejecting(in_scope_scores: Floats, share: float) -> float:
    """The threshold that is expected to reject `share` of new texts like the scored ones."""
    return float(np.quantile(in_scope_scores, 1 - share, method="weibull"))


def _frr(scores: LabelledScores, threshold: float) -> float:
    return float(np.mean(scores.in_scope_scores > threshold))
