"""The error rates of a classifier on labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oos_trainers.arrays import Floats, Ints, Mask
from oos_trainers.curve import ErrorCurve, threshold_rejecting
from oos_trainers.parts import Part
from oos_trainers.rows import OOS


@dataclass(frozen=True)
class Rates:
    """A rate is None when the rows lack the kind of row that it counts."""

    rows: int
    """Of both kinds."""
    oos_rows: int
    eer: float | None
    far: float | None
    frr: float | None
    iser: float | None
    auroc: float | None
    macro_f1: float
    pooled_f1: float


@dataclass(frozen=True)
class Scored(Part, kind="scored"):
    """A classifier's answers on labelled rows, before any threshold."""

    labels: Ints
    best_class: Ints
    oos_score: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.best_class for part in parts]),
            np.concatenate([part.oos_score for part in parts]),
        )

    def __getitem__(self, which: Ints | Mask) -> Self:
        return type(self)(self.labels[which], self.best_class[which], self.oos_score[which])

    @property
    def is_oos(self) -> Mask:
        return np.equal(self.labels, OOS)

    @property
    def has_both_kinds(self) -> bool:
        return bool(self.is_oos.any() and not self.is_oos.all())

    @property
    def in_scope_scores(self) -> Floats:
        return self.oos_score[~self.is_oos]

    @property
    def mislabelled(self) -> Mask:
        """For each in-scope row, whether its best class is wrong."""
        return np.not_equal(self.best_class, self.labels)[~self.is_oos]

    @cached_property
    def curve(self) -> ErrorCurve:
        return ErrorCurve(self.oos_score, self.is_oos)

    def threshold_like(self, other: Self, its_threshold: float) -> float:
        """Scores change with the classes, so what carries over is the share that is rejected."""
        frr = float(np.mean(other.in_scope_scores > its_threshold))
        return threshold_rejecting(self.in_scope_scores, frr)

    def rates(self, threshold: float) -> Rates:
        rejected = self.oos_score > threshold
        answers = np.where(rejected, OOS, self.best_class)
        return Rates(
            rows=len(self.labels),
            oos_rows=int(np.sum(self.is_oos)),
            eer=float(self.curve.eer()) if self.has_both_kinds else None,
            far=_share(~rejected[self.is_oos]),
            frr=_share(rejected[~self.is_oos]),
            iser=_share(self.mislabelled),
            auroc=float(self.curve.auroc()) if self.has_both_kinds else None,
            macro_f1=macro_f1(self.labels, answers),
            pooled_f1=pooled_f1(self.labels, answers),
        )


def macro_f1(labels: Ints, answers: Ints) -> float:
    """The mean F1 of the classes that occur in either array, "out of scope" being one of them."""
    # scikit-learn has this, but importing it would cost every worker seconds.
    occurrences = np.bincount(np.concatenate([labels, answers]) - OOS)
    hits = np.bincount(labels[labels == answers] - OOS, minlength=len(occurrences))
    return float(np.mean(2 * hits[occurrences > 0] / occurrences[occurrences > 0]))


def pooled_f1(labels: Ints, answers: Ints) -> float:
    """F1 of the known classes, pooled as in Prakhya et al. Right rejections do not count."""
    hits = np.sum((labels == answers) & (labels != OOS))
    return float(2 * hits / max(np.sum(labels != OOS) + np.sum(answers != OOS), 1))


def _share(mask: Mask) -> float | None:
    return float(mask.mean()) if len(mask) else None
