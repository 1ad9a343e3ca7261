"""A limit on FRR or FAR that the user sets, met by split conformal calibration."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.errors import InputError
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.fitted import FittedClassifier


@dataclass(frozen=True)
class TargetRate:
    """An upper limit on the expected FRR or FAR.

    The score of a new text is equally likely to take any rank among those of n calibration rows. So
    a threshold that is wrong on fewer than `limit` * (n + 1) of them has an expected error rate of
    at most `limit`.
    """

    rate: Literal["frr", "far"]
    limit: float

    @classmethod
    def of(cls, max_frr: float | None, max_far: float | None) -> Self | None:
        for name, rate in (("max_frr", max_frr), ("max_far", max_far)):
            if rate is not None and not 0 < rate < 1:
                raise InputError(f"{name} is {rate}. Give a share between 0 and 1.")
        if max_frr and max_far:
            raise InputError("One threshold sets both rates. Give --max-frr or --max-far.")
        return cls("frr", max_frr) if max_frr else cls("far", max_far) if max_far else None

    @property
    def counts_oos(self) -> bool:
        return self.rate == "far"

    @property
    def min_rows(self) -> int:
        return max(1, math.ceil(round(1 / self.limit, 9)) - 1)

    def scores_of(self, scored: LabelledScores) -> Floats:
        """The scores of the rows that the rate counts: out-of-scope for FAR, in-scope for FRR."""
        return scored.oos_score[scored.is_oos] if self.counts_oos else scored.in_scope_scores

    def require(self, rows: int) -> None:
        if rows < self.min_rows:
            kind = "out-of-scope" if self.counts_oos else "in-scope"
            raise InputError(
                f"--max-{self.rate} {self.limit:g} needs {self.min_rows} {kind} rows that the "
                f"model does not learn from, and {rows} can be spared. Give more, or a higher rate."
            )

    def threshold(self, scored: LabelledScores) -> float:
        scores = np.sort(self.scores_of(scored))
        self.require(len(scores))
        rank = math.floor(round(self.limit * (len(scores) + 1), 9))
        # Rounding varies between batches. The slack keeps that row's duplicates on the same side.
        if self.counts_oos:
            lowest = min(scores[rank - 1], scores[np.isfinite(scores)].max(initial=0))
            return float(lowest - 1e-5 * abs(lowest) - 1e-12)
        if np.isinf(scores[-rank]):
            raise InputError(
                f"--max-frr {self.limit:g} cannot be kept: {np.isinf(scores).sum()} of "
                f"{len(scores)} in-scope calibration texts are unreadable, and so always rejected. "
                "Add such texts to the training rows, or give a higher rate."
            )
        return float(scores[-rank] + 1e-5 * abs(scores[-rank]))


@dataclass(frozen=True)
class OperatingPoint:
    rate: Literal["frr", "far"]
    most: float
    rows: int
    basis: Literal["calibration", "validation", "stand-ins"]
    """Only calibration rows carry the guarantee. The other two give an estimate."""

    def __str__(self) -> str:
        rows = {
            "calibration": "rows that neither trained nor picked the model",
            "validation": "validation rows; they picked the model, so it is an estimate",
            "stand-ins": "rows of unseen classes, so it is an estimate",
        }
        return f"{self.rate.upper()} is held to {self.most:g}, on {self.rows} {rows[self.basis]}"


def with_threshold_for(
    target_rate: TargetRate, fitted: FittedClassifier
) -> tuple[FittedClassifier, OperatingPoint]:
    """Return the model with its new threshold, and a record of the rows that set it."""
    basis: Literal["calibration", "validation", "stand-ins"]
    if (
        fitted.calibration
        and len(target_rate.scores_of(fitted.calibration)) >= target_rate.min_rows
    ):
        basis, scored = "calibration", fitted.calibration
    elif fitted.left_out.lacks_oos_rows and target_rate.counts_oos:
        basis, scored = "stand-ins", fitted.left_out.with_unseen_classes
    else:
        basis, scored = "validation", fitted.validation
    threshold = target_rate.threshold(scored)
    point = OperatingPoint(
        target_rate.rate, target_rate.limit, len(target_rate.scores_of(scored)), basis
    )
    return replace(fitted, threshold=threshold, named_rate=(point.rate, point.most)), point
