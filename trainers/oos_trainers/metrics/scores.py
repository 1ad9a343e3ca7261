"""A model's scores of some texts, and the metrics that are reported on labelled ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Final, Self, TypeAlias

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.label_sets import (
    OOS,
    are_equal,
    as_sets,
    from_mask,
    has_several,
    in_order,
    stacked,
    to_mask,
)
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.f1 import macro_f1, pooled_f1
from oos_trainers.metrics.objective import Objective

Interval: TypeAlias = tuple[float, float]

OF_THE_MIX: Final = {
    "answered_share",
    "precision",
    "sure_share",
    "shortlist_coverage",
    "micro_f1",
    "exact_share",
}
"""The metrics that unseen classes would distort, as they change the mix of rows."""


class Metrics(BaseModel):
    """Error rates at one threshold. A rate is None if there are no rows to measure it on."""

    rows: int
    """The number of rows, in scope and out of scope together."""
    oos_rows: int
    eer: float | None
    far: float | None
    frr: float | None
    iser: float | None
    auroc: float | None
    macro_f1: float
    pooled_f1: float
    micro_f1: float | None = None
    """Where rows or answers have several labels: the F1 of all labels. A rejection gives none."""
    exact_share: float | None = None
    """With that, the share of all rows whose answer is wholly right."""
    answered_share: float | None = None
    """The share of all rows that get a label."""
    precision: float | None = None
    """The share of those whose labels are right. Like the last, it depends on the mix of rows."""
    sure_share: float | None = None
    shortlist_coverage: float | None = None
    """The share of the in-scope rows whose shortlist holds their labels."""
    intervals: dict[str, Interval] = {}
    """The 95 % interval of each rate, by its name, if intervals were computed."""

    def rates(self, prefix: str = "") -> dict[str, float]:
        """The rates that could be measured, by name, as MLflow logs them."""
        return {prefix + name: value for name, value in self if isinstance(value, float)}


class LiveRates(BaseModel):
    """The estimated error rates on live traffic, with their 95 % intervals."""

    far: float
    frr: float
    eer: float
    oos_share: float
    """The share of the traffic that is out of scope."""
    answered_share: float | None = None
    precision: float | None = None
    sure_share: float | None = None
    shortlist_coverage: float | None = None
    intervals: dict[str, Interval]
    rows: int
    """The number of labelled texts that the estimate rests on."""


class NewTopics(BaseModel):
    """The error rates against out-of-scope topics that nobody has labelled."""

    eer: float
    far: float


class OpennessPoint(BaseModel):
    """A model's rates when it knows only a share of the classes."""

    openness: float
    known_share: float
    eer: float
    macro_f1: float


class Reason(IntEnum):
    """What decides an answer. Saved models hold these numbers."""

    SCORE = 0
    LEARNT = 1
    LEARNT_AS_OOS = 2
    UNREADABLE = 3
    DECLINED = 4
    PROTECTED = 5
    UNSURE = 6
    EXCLUDED = 7

    @property
    def public_name(self) -> str:
        return self.name.lower().partition("_")[0]


RULES_OUT: Final = np.isin(list(Reason), [Reason.LEARNT_AS_OOS, Reason.UNREADABLE, Reason.DECLINED])
"""For each reason, whether it rejects a text whatever the threshold."""


@dataclass(frozen=True)
class Scores(Component, kind="scores"):
    """Each text's scores, and the rule that overrides them, before a threshold is applied."""

    best_class: Ints
    oos_score: Floats
    class_scores: Floats
    reasons: Ints
    is_unsure: Mask
    """Whether reading found a sign of doubt or, after the decision, whether it is not sure."""
    further_classes: Ints = field(default_factory=lambda: np.empty((1, 0), np.int64), kw_only=True)
    """The classes that apply beside the best, as `label_sets`. With none, it has no column."""

    def __post_init__(self) -> None:
        if not self.further_classes.shape[1]:
            object.__setattr__(self, "further_classes", np.empty((len(self.reasons), 0), np.int64))

    @staticmethod
    def of_classifier(class_scores: Floats, oos_score: Floats) -> "Scores":
        """No rule has had a say in them."""
        reasons, is_unsure = np.zeros(len(oos_score), np.uint8), np.zeros(len(oos_score), bool)
        return Scores(class_scores.argmax(axis=1), oos_score, class_scores, reasons, is_unsure)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        def joined(name: str) -> Any:
            join = stacked if name in ("further_classes", "label_sets") else np.concatenate
            return join([getattr(part, name) for part in parts])

        return cls(**{column.name: joined(column.name) for column in fields(cls)})

    def __getitem__(self, which: Ints | Mask) -> Self:
        return type(self)(**{each.name: getattr(self, each.name)[which] for each in fields(self)})

    @property
    def class_sets(self) -> Ints:
        """The classes that each text gets if it is accepted."""
        return in_order(np.column_stack([self.best_class, self.further_classes]))

    def with_classes_from(self, cut: float | None) -> Self:
        """Every class that scores at least `cut` applies. A learnt text keeps its own."""
        if cut is None:
            return self
        applies, is_learnt = self.class_scores >= cut, self.is_ruled_in
        applies[is_learnt] = to_mask(self.class_sets[is_learnt], np.arange(applies.shape[1]))
        applies[np.arange(len(applies)), self.best_class] = False
        return replace(self, further_classes=from_mask(applies))

    @property
    def is_ruled_out(self) -> Mask:
        return RULES_OUT[self.reasons]

    @property
    def is_ruled_in(self) -> Mask:
        return np.equal(self.reasons, Reason.LEARNT)

    @cached_property
    def ranking_score(self) -> Floats:
        """For curves and quantiles, where a text that a rule rejects ranks above all others."""
        top = self.oos_score[~self.is_ruled_out].max(initial=-np.inf)
        return np.where(self.is_ruled_out, np.maximum(self.oos_score, top + 1e-3), self.oos_score)

    def is_rejected(self, threshold: float) -> Mask:
        return self.is_ruled_out | ((self.oos_score > threshold) & ~self.is_ruled_in)

    def answers(self, threshold: float) -> Ints:
        """Each text's classes, as `label_sets`. A rejected text has none."""
        return np.where(self.is_rejected(threshold)[:, None], OOS, self.class_sets)

    def against(self, label_sets: Ints) -> "LabelledScores":
        columns = {column.name: getattr(self, column.name) for column in fields(Scores)}
        return LabelledScores(**columns, label_sets=as_sets(label_sets))


@dataclass(frozen=True)
class LabelledScores(Scores, kind="scored"):
    label_sets: Ints

    @property
    def labels(self) -> Ints:
        """Each row's first class, or `OOS`."""
        return self.label_sets[:, 0]

    @property
    def has_several_labels(self) -> bool:
        """Whether a row has, or would get, more than one."""
        return bool(has_several(self.label_sets).any() or (self.further_classes != OOS).any())

    @property
    def is_oos(self) -> Mask:
        return np.equal(self.labels, OOS)

    @property
    def has_both_kinds(self) -> bool:
        return bool(self.is_oos.any() and not self.is_oos.all())

    @property
    def in_scope_scores(self) -> Floats:
        return self.ranking_score[~self.is_oos]

    @property
    def has_right_classes(self) -> Mask:
        """Which rows would get all their labels and no other, if they were accepted."""
        return are_equal(self.class_sets, self.label_sets)

    @property
    def mislabelled(self) -> Mask:
        """For each in-scope row, whether it would not."""
        return ~self.has_right_classes[~self.is_oos]

    @property
    def label_errors(self) -> Floats:
        """The same, with credit for a partly right answer: one minus the row's F1."""
        labels, classes = self.label_sets[~self.is_oos], self.class_sets[~self.is_oos]
        hits = ((labels[:, :, None] == classes[:, None]).any(axis=2) & (labels != OOS)).sum(axis=1)
        return np.asarray(
            1 - 2 * hits / ((labels != OOS).sum(axis=1) + (classes != OOS).sum(axis=1))
        )

    def is_right(self, threshold: float) -> Mask:
        return are_equal(self.answers(threshold), self.label_sets)

    @property
    def least_own_scores(self) -> Floats:
        """The score of each in-scope row's class, or the lowest of its classes'."""
        own = np.take_along_axis(self.class_scores, self.label_sets, axis=1)
        return np.asarray(np.where(self.label_sets == OOS, np.inf, own).min(axis=1)[~self.is_oos])

    @cached_property
    def curve(self) -> ErrorCurve:
        return ErrorCurve(self.ranking_score, self.is_oos)

    def loss(self, objective: Objective) -> float:
        if not np.isfinite(self.oos_score).all():
            raise FloatingPointError("Training diverged: some scores are not finite.")
        return float(objective.loss(self.curve, float(self.label_errors.mean())))

    def rates(self, threshold: float) -> Metrics:
        rejected, answers = self.is_rejected(threshold), self.answers(threshold)
        pooled, is_right = pooled_f1(self.label_sets, answers), self.is_right(threshold)
        return Metrics(
            rows=len(self.labels),
            oos_rows=int(np.sum(self.is_oos)),
            eer=float(self.curve.eer()) if self.has_both_kinds else None,
            far=_share(~rejected[self.is_oos]),
            frr=_share(rejected[~self.is_oos]),
            iser=_share(self.mislabelled),
            auroc=float(self.curve.auroc()) if self.has_both_kinds else None,
            macro_f1=macro_f1(self.label_sets, answers),
            pooled_f1=pooled,
            micro_f1=pooled if self.has_several_labels else None,
            exact_share=_share(is_right) if self.has_several_labels else None,
            answered_share=_share(~rejected),
            precision=_share(is_right[~rejected]),
        )


def second_share(class_scores: Floats) -> Floats:
    """The second class's score as a share of the first's, along the last axis.

    Scores count from the median class's. With three classes or fewer that says nothing: NaN.
    """
    if (count := class_scores.shape[-1]) <= 3:
        return np.full(class_scores.shape[:-1], np.nan)
    ordered = np.sort(class_scores)
    second, first = (ordered[..., at] - ordered[..., (count - 1) // 2] for at in (-2, -1))
    return np.asarray((second + 1e-9) / (first + 1e-9))


def _share(mask: Mask) -> float | None:
    return float(mask.mean()) if len(mask) else None
