"""Which trial wins. The best of many looks better than it is, so it needs a clear lead."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from oos_trainers.metrics.intervals import leads_in_loss, resampled_errors
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model_selection.evaluation import Evaluation
from oos_trainers.model_selection.trial import FinishedTrial

RISK: Final = 0.05
"""The chance that any trial beats the default by luck. Trials share it equally (Bonferroni)."""
MIN_IN_SCOPE_ROWS: Final = 10
"""Resampling fewer rows than this shows too little of their noise."""
HELD_OUT_CLASS_NOISE: Final = 0.05
"""One held-out class favours some trials by about this much, which resampling rows cannot show."""


def pick_winner(
    ranked: Sequence[FinishedTrial], n_trials: int, evaluation: Evaluation
) -> tuple[FinishedTrial, str]:
    """Return the winner and the reason.

    `ranked` holds the best of the `n_trials` trials first, and the default if that has run.
    """
    best = ranked[0]
    default = next((trial for trial in ranked if trial.is_default), best)
    if default is best:
        return best, "it has the lowest validation loss"
    ahead, behind = best.candidate.validation, default.candidate.validation
    n_held_out = len(evaluation.held_out_classes)
    margin = HELD_OUT_CLASS_NOISE / n_held_out**0.5 if n_held_out else 0
    if len(ahead.mislabelled) >= MIN_IN_SCOPE_ROWS:
        doubt = np.mean(leads_in_loss(ahead, behind, evaluation.problem.objective) <= margin)
        if doubt <= RISK / n_trials:
            return best, "its validation loss is below the default's beyond the noise"
    reason = f"it is the default, and the lead of trial {best.number} is inside the noise"
    return default, reason


def optimism(winner: LabelledScores, unpicked_error: float, objective: Objective) -> float:
    """By about how much picking the winner flattered its error on the rows that picked it.

    `unpicked_error` is that of a trial that nothing selected. The winner's lead over it is taken
    for luck, up to one standard error. docs/results.md has the measured size.
    """
    lead = unpicked_error - objective.error(winner.curve)
    return float(np.clip(lead, 0, resampled_errors(winner, objective).std()))
