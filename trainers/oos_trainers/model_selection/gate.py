"""Decides whether a challenger beats the champion by more than sampling noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Final, Self

import numpy as np

from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.live import live_rates
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.label_sets import OOS, in_order
from oos_trainers.core.labels import Label, as_text, label_of
from oos_trainers.core.origins import REVIEWED, Origin, Use, may
from oos_trainers.core.rows import (
    Example,
    class_sets,
    labelled_among,
    labels_of,
    origins_of,
    texts_of,
    usable,
)
from oos_trainers.metrics.f1 import macro_f1_of_labels, pooled_f1
from oos_trainers.metrics.intervals import (
    leads_in_iser,
    leads_in_objective,
    rate_intervals,
    resampled_f1,
)
from oos_trainers.metrics.left_out import MIN_OOS_ROWS
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.model import Model

CONFIDENCE: Final = 0.9
"""The share of paired bootstrap samples that a challenger must win, or lose. A tie is half."""
FEW_ROWS_CONFIDENCE: Final = 0.975
"""The same, to lose on rows of live traffic. The bootstrap is too sure of itself on so few."""
LIVE_ROWS: Final = "rows of live traffic (the random ones alone; the live estimate uses all labels)"
ISER_TOLERANCE: Final = 0.02
MIN_IN_SCOPE_ROWS: Final = 5


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    may_be_forced: bool = True
    """Whether shipping it all the same is sound advice."""


@dataclass(frozen=True)
class WrongAnswer:
    text: str
    label: Label
    answer: Label

    def __str__(self) -> str:
        answer, label = (as_text(each, "out of scope") for each in (self.answer, self.label))
        return f"{self.text[:80]!r} gets {answer}, and should get {label}"


@dataclass(frozen=True)
class Contender:
    """A model's out-of-sample scores, with the threshold that it would ship with."""

    scores: LabelledScores
    threshold: float
    target_rate: TargetRate | None = None
    optimism: float = 0.0
    """By about how much these rows flatter its error, because they also picked it."""

    @classmethod
    def of(cls, model: Model, scores: LabelledScores, texts: Sequence[str]) -> Self:
        fitted = model.fitted
        ranked = fitted.left_out.keys[may(Use.RANK, fitted.left_out.origins)]
        picked_it = np.isin(fitted.keys(texts), ranked).sum() / max(len(texts), 1)
        return cls(
            scores, fitted.threshold, Goal.of(fitted).target_rate, fitted.optimism * picked_it
        )

    def __getitem__(self, which: Mask) -> Self:
        return replace(self, scores=self.scores[which])


@dataclass(frozen=True)
class _Comparison:
    name: str
    ours: float
    theirs: float
    rows: str
    leads: Floats
    """The challenger's lead in each paired bootstrap sample."""
    confidence: float

    @property
    def is_better(self) -> bool:
        return bool(np.mean(self.leads > 0) >= CONFIDENCE)

    @property
    def is_worse(self) -> bool:
        return bool(np.mean(self.leads < 0) + np.mean(self.leads == 0) / 2 >= self.confidence)

    def __str__(self) -> str:
        figures = f"its {self.name} is {self.ours:.3f}, and the champion's is {self.theirs:.3f}"
        return f"{figures}, on {self.rows}"


@dataclass(frozen=True)
class Gate:
    objective: Objective
    iser_tolerance: float = ISER_TOLERANCE

    def compare(
        self,
        challenger: Model,
        champion: Model,
        rows: Sequence[Example],
        n_changed: int = 0,
    ) -> Verdict:
        """Compare two models on rows for which both have out-of-sample scores.

        `rows` are the challenger's, and any other fair sample of traffic. Its classes define what
        is in scope, for the champion too. It has passed the rows that must pass. `n_changed`
        counts the champion's rows that the user has since deleted or given another label.
        """
        # The challenger's rows cannot reveal a lost class, and fewer classes are an easier task.
        if lost := [name for name in champion.classes if name not in challenger.classes]:
            lacks = f"it lacks {len(lost)} of the champion's classes, such as {lost[0]!r}"
            return Verdict(False, f"{lacks}; add their rows to the data")
        if refusal := _for_precision(challenger, champion):
            return refusal
        judges = usable(Use.JUDGE, rows)
        texts, labels = texts_of(judges), labels_of(judges)
        new, old = (_scored(m, texts, labels, challenger.classes) for m in (challenger, champion))
        unseen = ~np.isnan(new.oos_score + old.oos_score)
        return self.judge(
            Contender.of(challenger, new[unseen], list(compress(texts, unseen))),
            Contender.of(champion, old[unseen], list(compress(texts, unseen))),
            is_live=may(Use.LIVE, origins_of(judges))[unseen],
            new_labels=int(
                np.sum(~champion.fitted.has_label_for(texts_of(usable(REVIEWED, rows))))
            ),
            is_set_on_traffic=challenger.fitted.decision.is_set_on_traffic,
            has_named_precision=bool(challenger.fitted.decision.precision_point),
            merit=_merit(challenger, champion, rows),
            n_changed=n_changed,
        )

    def judge(
        self,
        new: Contender,
        old: Contender,
        is_live: Mask | None = None,
        new_labels: int = 0,
        is_set_on_traffic: bool = False,
        merit: str | None = None,
        has_named_precision: bool = False,
        n_changed: int = 0,
    ) -> Verdict:
        """Promote a challenger that gains in one respect, and clearly loses in none.

        Both must have scored the same rows in the same order. Where there are rows of live traffic,
        they judge. The others then only guard ISER, and decide what the live rows cannot. A `merit`
        is a gain that no rate shows.
        """
        if n_changed:
            merit = f"{n_changed} of the champion's rows were deleted or corrected"
        if len(new.scores.mislabelled) < MIN_IN_SCOPE_ROWS:
            if merit:
                return Verdict(True, f"too few rows can compare the two, but {merit}")
            return Verdict(
                False,
                "too few validation rows are new to both it and the champion; "
                "give --validation rows that neither has trained on",
            )
        isers = [float(each.scores.mislabelled.mean()) for each in (new, old)]
        # The user wants a change shipped, so only a loss that is beyond doubt holds it back.
        is_iser_clear = (
            not n_changed
            or np.mean(leads_in_iser(new.scores, old.scores) < 0) >= FEW_ROWS_CONFIDENCE
        )
        # A named rate is the user's choice of threshold, which macro-F1 must not overrule.
        is_named = bool(new.target_rate or old.target_rate or has_named_precision)
        if is_live is not None and np.sum(is_live & ~new.scores.is_oos) >= MIN_IN_SCOPE_ROWS:
            on_file = self._comparisons(new, old, "rows", CONFIDENCE)[:1]
            new, old = new[is_live], old[is_live]
            judged = self._comparisons(new, old, LIVE_ROWS, FEW_ROWS_CONFIDENCE)
            judged = judged[: 1 if is_named else 2]
            if not (new_labels or any(each.is_better or each.is_worse for each in judged)):
                judged += on_file
        else:
            judged = self._comparisons(
                new, old, "rows", FEW_ROWS_CONFIDENCE if n_changed else CONFIDENCE
            )
            # With no out-of-scope row, macro-F1 favours whichever rejects less.
            is_one_sided = n_changed and new.scores.is_oos.sum() < MIN_OOS_ROWS
            judged = judged[: 1 if is_named or is_set_on_traffic or is_one_sided else 2]

        if old.target_rate and not new.target_rate and _breaks(new, old.target_rate):
            return Verdict(
                False, f"it breaks the champion's {old.target_rate.flag}; give that flag"
            )
        if worse := next((each for each in judged if each.is_worse), None):
            return Verdict(False, f"{worse}, so it is worse; oos-search compare shows where")
        if isers[0] > isers[1] + self.iser_tolerance + 1e-9 and is_iser_clear:
            figures = f"its ISER is {isers[0]:.3f}, and the champion's is {isers[1]:.3f}"
            return Verdict(
                False,
                f"{figures}; an --iser-tolerance over {self.iser_tolerance:g} would allow that",
            )
        if better := next((each for each in judged if each.is_better), None):
            return Verdict(True, str(better))
        undecided = f"{judged[0]}, which is too close to tell"
        if new.target_rate and _breaks(old, new.target_rate):
            return Verdict(True, f"{undecided}, but the champion breaks the rate that was named")
        # So few rows seldom show what a queue teaches.
        if new_labels:
            return Verdict(True, f"{undecided}, but it has learnt {new_labels} more reviewed rows")
        if merit:
            return Verdict(True, f"{undecided}, but {merit}")
        return Verdict(False, f"{undecided}; more validation rows would show a small gain")

    def _comparisons(
        self, new: Contender, old: Contender, kind: str, confidence: float
    ) -> list[_Comparison]:
        """On the objective (with too few out-of-scope rows, on ISER), then at the thresholds."""
        pair, rows = (new, old), f"{len(new.scores.labels)} {kind}"
        if new.scores.is_oos.sum() < MIN_OOS_ROWS:
            name, leads = "ISER", leads_in_iser(new.scores, old.scores)
            errors = [float(each.scores.mislabelled.mean()) for each in pair]
        else:
            name = self.objective.upper()
            leads = leads_in_objective(new.scores, old.scores, self.objective)
            errors = [float(self.objective.error(each.scores.curve)) for each in pair]
        is_set_valued = any(each.scores.has_several_labels for each in pair)
        f1_name, f1_of = (
            ("micro-F1", pooled_f1) if is_set_valued else ("macro-F1", macro_f1_of_labels)
        )
        f1 = [f1_of(each.scores.label_sets, each.scores.answers(each.threshold)) for each in pair]
        ahead, behind = (resampled_f1(each.scores, each.threshold, f1_of) for each in pair)
        handicap = max(0, new.optimism - old.optimism)
        return [
            _Comparison(
                name, errors[0], errors[1], rows, _handicapped(leads, handicap), confidence
            ),
            _Comparison(
                f1_name, f1[0], f1[1], rows, _handicapped(ahead - behind, handicap), confidence
            ),
        ]


def wrong_answers(model: Model, rows: Sequence[Example]) -> list[WrongAnswer]:
    """Each row whose answer is not its label. So is every row of a class that the model lacks."""
    rows = labelled_among(model.classes, rows)
    answers = (label_of(each.labels) for each in model.predict(texts_of(rows), top_k=1))
    pairs = zip(rows, answers, strict=True)
    return [WrongAnswer(row.text, row.label, got) for row, got in pairs if got != row.label]


def _for_precision(challenger: Model, champion: Model) -> Verdict | None:
    """More labels may show that the champion never held its precision. That is no loss."""
    ours, theirs = (each.fitted.decision.precision_point for each in (challenger, champion))
    if not (theirs and theirs.is_held):
        return None
    flag = f"--min-precision {theirs.least:g}"
    if not ours:
        figures = live_rates(challenger.fitted) or challenger.fitted.validation_metrics()
        if (figures.precision or 0) < theirs.least:
            return Verdict(False, f"it breaks the champion's {flag}; give that flag")
    elif not ours.is_held and ours.is_live <= theirs.is_live and ours.rows <= theirs.rows:
        return Verdict(False, f"the champion holds {flag}, and it cannot hold {ours.least:g}")
    return None


def _merit(challenger: Model, champion: Model, rows: Sequence[Example]) -> str | None:
    ours, theirs = (Goal.of(each.fitted).min_precision for each in (challenger, champion))
    if ours and ours != theirs:
        return f"it is set to a precision of {ours:g}"
    if newly := [n for n in challenger.fitted.protected if n not in champion.fitted.protected]:
        return f"it protects {newly[0]!r}"
    written = [row.text for row in rows if row.origin in (Origin.WRITTEN, Origin.DESCRIPTION)]
    if count := np.sum(~champion.fitted.has_learnt(written)):
        return f"it has learnt {count} more written rows"
    if failed := wrong_answers(champion, [row for row in rows if row.origin is Origin.MUST_PASS]):
        return f"the champion gets {len(failed)} of the rows that must pass wrong"
    return None


def _handicapped(leads: Floats, handicap: float) -> Floats:
    """Shrink the challenger's leads. One that vanishes is NaN: neither a win, a tie nor a loss."""
    return np.where(leads > 0, np.where(leads > handicap, leads - handicap, np.nan), leads)


def _breaks(contender: Contender, target_rate: TargetRate) -> bool:
    metrics = contender.scores.rates(contender.threshold)
    intervals = rate_intervals(metrics.rates(), metrics.rows, metrics.oos_rows)
    return intervals.get(target_rate.rate, (0, 1))[0] > target_rate.limit


def _scored(
    model: Model, texts: Sequence[str], labels: Sequence[Label], classes: Sequence[str]
) -> LabelledScores:
    """Return out-of-sample scores, with class indices that refer to `classes`."""
    # Protection and precision are the owner's choices, so their cost is held against neither model.
    fitted = replace(
        model.fitted,
        decision=replace(model.fitted.decision, least_confidences=None, precision_point=None),
    )
    own = replace(model, fitted=fitted).score_unseen(texts, labels)
    indices = np.append(class_sets(model.classes, classes), OOS)
    further = in_order(indices[own.further_classes])
    own = replace(own, best_class=indices[own.best_class], further_classes=further)
    return own.against(class_sets(labels, classes))
