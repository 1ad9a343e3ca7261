"""Decides whether a challenger beats the champion by more than sampling noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Self

import numpy as np

from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.rows import class_indices
from oos_trainers.metrics.intervals import (
    leads_in_iser,
    leads_in_objective,
    rate_intervals,
    resampled_macro_f1,
)
from oos_trainers.metrics.left_out import MIN_OOS_ROWS
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.model import Model

CONFIDENCE: Final = 0.9
"""The share of paired bootstrap samples that a challenger must win."""
ISER_TOLERANCE: Final = 0.02
MIN_IN_SCOPE_ROWS: Final = 5


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str


@dataclass(frozen=True)
class Contender:
    """A model's out-of-sample scores, with the threshold that it would ship with."""

    scores: LabelledScores
    threshold: float
    target_rate: TargetRate | None = None
    optimism: float = 0.0
    """By about how much these rows flatter its error, because they also picked it."""

    @classmethod
    def of(cls, model: Model, scores: LabelledScores, text_digests: Ints) -> Self:
        fitted = model.fitted
        picked_it = np.isin(text_digests, fitted.validated_on).sum() / max(len(text_digests), 1)
        target_rate = TargetRate(*fitted.named_rate) if fitted.named_rate else None
        return cls(scores, fitted.threshold, target_rate, fitted.optimism * picked_it)


@dataclass(frozen=True)
class _Comparison:
    figures: str
    leads: Floats
    """The challenger's lead in each paired bootstrap sample."""

    @property
    def is_better(self) -> bool:
        return bool(np.mean(self.leads > 0) >= CONFIDENCE)

    @property
    def is_worse(self) -> bool:
        return bool(np.mean(self.leads < 0) >= CONFIDENCE)

    def __str__(self) -> str:
        return f"{self.figures}, better in {np.mean(self.leads > 0):.1%} of resamples"


@dataclass(frozen=True)
class Gate:
    objective: Objective
    iser_tolerance: float = ISER_TOLERANCE

    def compare(
        self,
        challenger: Model,
        champion: Model,
        texts: Sequence[str],
        labels: Sequence[str | None],
        new_labels: int = 0,
    ) -> Verdict:
        """Compare two models on rows for which both have out-of-sample scores.

        The challenger's classes define what is in scope, for the champion too. `new_labels` counts
        the reviewed rows that the challenger has learnt and the champion has not.
        """
        # The challenger's rows cannot reveal a lost class, and fewer classes are an easier task.
        if lost := [name for name in champion.classes if name not in challenger.classes]:
            lacks = f"it lacks {len(lost)} of the champion's classes, such as {lost[0]!r}"
            return Verdict(False, f"{lacks}; add their rows to the data")
        models = challenger, champion
        new, old = (_scored(model, texts, labels, challenger.classes) for model in models)
        unseen = ~np.isnan(new.oos_score + old.oos_score)
        return self.judge(
            Contender.of(challenger, new[unseen], challenger.fitted.digests(texts)[unseen]),
            Contender.of(champion, old[unseen], champion.fitted.digests(texts)[unseen]),
            new_labels,
        )

    def judge(self, new: Contender, old: Contender, new_labels: int = 0) -> Verdict:
        """Promote a challenger that gains in one respect, and clearly loses in none.

        Both must have scored the same rows in the same order.
        """
        if len(new.scores.mislabelled) < MIN_IN_SCOPE_ROWS:
            return Verdict(
                False,
                "too few validation rows are new to both it and the champion; "
                "give --validation rows that neither has trained on",
            )
        handicap = max(0, new.optimism - old.optimism)
        ranking, shipped = self._ranking(new, old, handicap), _at_thresholds(new, old, handicap)
        reason = f"on {len(new.scores.labels)} out-of-sample rows, {ranking}; {shipped}"
        if handicap:
            reason += f" (after {handicap:.3f} was allowed for these rows having picked it)"

        # A named rate is the user's choice of threshold, which macro-F1 must not overrule.
        judged = [ranking] if new.target_rate or old.target_rate else [ranking, shipped]
        if old.target_rate and not new.target_rate and _breaks(new, old.target_rate):
            flag = f"--max-{old.target_rate.rate} {old.target_rate.limit:g}"
            return Verdict(False, f"{reason}, but it breaks the champion's {flag}; give that flag")
        if any(comparison.is_worse for comparison in judged):
            return Verdict(False, f"{reason}, so it is worse; see `oos-search compare` for where")
        new_iser, old_iser = (float(each.scores.mislabelled.mean()) for each in (new, old))
        if new_iser > old_iser + self.iser_tolerance + 1e-9:
            isers = f"ISER {new_iser:.3f} against the champion's {old_iser:.3f}"
            advice = "--iser-tolerance would allow it"
            return Verdict(
                False, f"{reason}, but {isers} is over {self.iser_tolerance:g} worse; {advice}"
            )

        if any(comparison.is_better for comparison in judged):
            return Verdict(True, reason)
        if new.target_rate and _breaks(old, new.target_rate):
            return Verdict(True, f"{reason}, and the champion breaks the rate that was named")
        # Reviewed rows measure nothing, and rows from before them cannot show what they teach.
        if new_labels:
            return Verdict(
                True, f"{reason}: no worse, and it has learnt {new_labels} reviewed rows"
            )
        advice = "more validation rows would show a small gain"
        return Verdict(False, f"{reason}, where {CONFIDENCE:.0%} are needed; {advice}")

    def _ranking(self, new: Contender, old: Contender, handicap: float) -> _Comparison:
        """Compare on the objective or, with too few out-of-scope rows, on ISER."""
        if new.scores.is_oos.sum() < MIN_OOS_ROWS:
            ours, theirs = (each.scores.mislabelled.mean() for each in (new, old))
            name, leads = "ISER", leads_in_iser(new.scores, old.scores)
        else:
            ours, theirs = (float(self.objective.error(each.scores.curve)) for each in (new, old))
            name = self.objective.upper()
            leads = leads_in_objective(new.scores, old.scores, self.objective)
        figures = f"{name} {ours:.3f} against the champion's {theirs:.3f}"
        return _Comparison(figures, _handicapped(leads, handicap))


def _at_thresholds(new: Contender, old: Contender, handicap: float) -> _Comparison:
    ours, theirs = (each.scores.rates(each.threshold).macro_f1 for each in (new, old))
    ahead, behind = (resampled_macro_f1(each.scores, each.threshold) for each in (new, old))
    figures = f"macro-F1 at their thresholds {ours:.3f} against {theirs:.3f}"
    return _Comparison(figures, _handicapped(ahead - behind, handicap))


def _handicapped(leads: Floats, handicap: float) -> Floats:
    """Shrink the challenger's leads. The handicap is an estimate, so it never makes one a loss."""
    return np.where(leads > 0, np.maximum(leads - handicap, 0), leads)


def _breaks(contender: Contender, target_rate: TargetRate) -> bool:
    metrics = contender.scores.rates(contender.threshold)
    intervals = rate_intervals(metrics.rates(), metrics.rows, metrics.oos_rows)
    return intervals.get(target_rate.rate, (0, 1))[0] > target_rate.limit


def _scored(
    model: Model, texts: Sequence[str], labels: Sequence[str | None], classes: Sequence[str]
) -> LabelledScores:
    """Return out-of-sample scores, with class indices that refer to `classes`."""
    own = model.score_unseen(texts, labels)
    translation = class_indices(model.classes, classes)
    return LabelledScores(
        class_indices(labels, classes), translation[own.best_class], own.oos_score, own.class_scores
    )
