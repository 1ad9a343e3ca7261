"""Which trial wins. The best of many looks better than it is, so the default must be beaten."""

from typing import Final

import numpy as np

from oos_search.trials.journal import Journal
from oos_search.trials.trial import TrialRecord
from oos_trainers.intervals import leads_in_loss
from oos_trainers.objective import Objective

RISK: Final = 0.05
"""That any trial beats the default by luck. Each has an equal share of it, after Bonferroni."""
FEWEST_ROWS: Final = 10
"""In scope. Resampling fewer shows too little of their noise."""
STAND_IN_NOISE: Final = 0.05
"""By about this much, one held-out class favours some trials. Resampling its rows cannot tell."""


def pick(
    ranked: list[TrialRecord], journal: Journal, objective: Objective, stand_in_classes: int
) -> tuple[TrialRecord, str]:
    """The winner, and why it is."""
    best = ranked[0]
    default = next((record for record in ranked if record.proposal.is_default), best)
    if default is best:
        return best, "it has the lowest validation loss"
    ahead, behind = (journal.candidate(record).validation for record in (best, default))
    margin = STAND_IN_NOISE / stand_in_classes**0.5 if stand_in_classes else 0
    if len(ahead.mislabelled) >= FEWEST_ROWS:
        doubt = np.mean(leads_in_loss(ahead, behind, objective) <= margin)
        if doubt <= RISK / len(ranked):
            return best, "its validation loss is below the default's beyond the noise"
    return (
        default,
        f"it is the default, and the lead of trial {best.proposal.number} is inside the noise",
    )
