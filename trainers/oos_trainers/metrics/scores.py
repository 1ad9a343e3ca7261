"""A model's scores of some texts, and the metrics that are reported on labelled ones."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Final, Self, TypeAlias

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import OOS
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.f1 import macro_f1, pooled_f1
from oos_trainers.metrics.objective import Objective

Interval: TypeAlias = tuple[float, float]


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
    answered_share: float | None = None
    """The share of all rows that get a label."""
    precision: float | None = None
    """The share of those whose label is right. Like the last, it depends on the mix of rows."""
    sure_share: float | None = None
    shortlist_coverage: float | None = None
    """The share of the in-scope rows whose shortlist holds their label."""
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

    @staticmethod
    def of_classifier(class_scores: Floats, oos_score: Floats) -> "Scores":
        """No rule has had a say in them."""
        reasons, is_unsure = np.zeros(len(oos_score), np.uint8), np.zeros(len(oos_score), bool)
        return Scores(class_scores.argmax(axis=1), oos_score, class_scores, reasons, is_unsure)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, which: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, column.name)[which] for column in fields(self)))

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
        """Each text's best class, or `OOS` if it is rejected."""
        return np.where(self.is_rejected(threshold), OOS, self.best_class)

    def against(self, labels: Ints) -> "LabelledScores":
        columns = {column.name: getattr(self, column.name) for column in fields(Scores)}
        return LabelledScores(**columns, labels=labels)


@dataclass(frozen=True)
class LabelledScores(Scores, kind="scored"):
    labels: Ints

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
    def mislabelled(self) -> Mask:
        """For each in-scope row, whether its best class is wrong."""
        return np.not_equal(self.best_class, self.labels)[~self.is_oos]

    @cached_property
    def curve(self) -> ErrorCurve:
        return ErrorCurve(self.ranking_score, self.is_oos)

    def loss(self, objective: Objective) -> float:
        if not np.isfinite(self.oos_score).all():
            raise FloatingPointError("Training diverged: some scores are not finite.")
        return float(objective.loss(self.curve, float(self.mislabelled.mean())))

    def rates(self, threshold: float) -> Metrics:
        rejected, answers = self.is_rejected(threshold), self.answers(threshold)
        return Metrics(
            rows=len(self.labels),
            oos_rows=int(np.sum(self.is_oos)),
            eer=float(self.curve.eer()) if self.has_both_kinds else None,
            far=_share(~rejected[self.is_oos]),
            frr=_share(rejected[~self.is_oos]),
            iser=_share(self.mislabelled),
            auroc=float(self.curve.auroc()) if self.has_both_kinds else None,
            macro_f1=macro_f1(self.labels, answers),
            pooled_f1=pooled_f1(self.labels, answers),
            answered_share=_share(~rejected),
            precision=_share((answers == self.labels)[~rejected]),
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
