"""Decides whether a challenger beats the champion by more than sampling noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from oos_trainers.core.rows import class_indices
from oos_trainers.metrics.intervals import leads_in_iser, leads_in_objective
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.model import Model
from oos_trainers.model_selection.held_out import MIN_OOS_ROWS

CONFIDENCE: Final = 0.9
"""The share of paired bootstrap samples that a challenger must win."""
ISER_TOLERANCE: Final = 0.02
MIN_IN_SCOPE_ROWS: Final = 5


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str


@dataclass(frozen=True)
class Gate:
    objective: Objective
    iser_tolerance: float = ISER_TOLERANCE

    def compare(
        self, challenger: Model, champion: Model, texts: Sequence[str], labels: Sequence[str | None]
    ) -> Verdict:
        """Compare two models on rows that neither trained on.

        The challenger's classes define what is in scope, for the champion too.
        """
        # The challenger's rows cannot reveal a lost class, and fewer classes are an easier task.
        if lost := [name for name in champion.classes if name not in challenger.classes]:
            return Verdict(
                False, f"it lacks {len(lost)} of the champion's classes, such as {lost[0]!r}"
            )
        classes = challenger.classes
        new, old = (_scored(model, texts, labels, classes) for model in (challenger, champion))
        unseen = ~np.isnan(new.oos_score + old.oos_score)
        return self.judge(new[unseen], old[unseen])

    def judge(self, new: LabelledScores, old: LabelledScores) -> Verdict:
        """Decide from the two models' scores, which must be of the same rows in the same order."""
        if len(new.mislabelled) < MIN_IN_SCOPE_ROWS:
            return Verdict(False, "too few validation rows are new to both it and the champion")
        new_iser, old_iser = float(new.mislabelled.mean()), float(old.mislabelled.mean())
        isers = f"ISER {new_iser:.3f} against the champion's {old_iser:.3f}"
        if new.is_oos.sum() < MIN_OOS_ROWS:
            figures, leads = isers, leads_in_iser(new, old)
        else:
            ours, theirs = (float(self.objective.error(scored.curve)) for scored in (new, old))
            figures = f"{self.objective.upper()} {ours:.3f} against the champion's {theirs:.3f}"
            leads = leads_in_objective(new, old, self.objective)

        wins = float(np.mean(leads > 0))
        reason = (
            f"{figures} on {len(new.labels)} rows that neither trained on, "
            f"better in {wins:.1%} of resamples"
        )
        if wins < CONFIDENCE:
            return Verdict(False, f"{reason}, where {CONFIDENCE:.0%} are needed")
        if new_iser > old_iser + self.iser_tolerance + 1e-9:
            return Verdict(False, f"{reason}, but {isers} is over {self.iser_tolerance:g} worse")
        return Verdict(True, reason)


def _scored(
    model: Model, texts: Sequence[str], labels: Sequence[str | None], classes: Sequence[str]
) -> LabelledScores:
    """Return out-of-sample scores, with class indices that refer to `classes`."""
    own = model.score_unseen(texts, labels)
    translation = class_indices(model.classes, classes)
    return LabelledScores(
        class_indices(labels, classes), translation[own.best_class], own.oos_score
    )
