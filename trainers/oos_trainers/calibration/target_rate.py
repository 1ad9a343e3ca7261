"""A limit on FRR or FAR that the user sets, met by split conformal calibration."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from oos_trainers.calibration.live import LiveEstimate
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
                f"{len(scores)} in-scope calibration texts are unreadable or decline their class, "
                "and so are always rejected. Add such texts to the data, or give a higher rate."
            )
        return float(scores[-rank] + 1e-5 * abs(scores[-rank]))


@dataclass(frozen=True)
class OperatingPoint:
    rate: Literal["frr", "far"]
    most: float
    rows: int
    basis: Literal["calibration", "traffic", "validation", "stand-ins"]
    """Only calibration rows carry the guarantee. The others give an estimate."""
    is_live: bool = False
    """Whether those rows are texts of live traffic. Otherwise they are from the user's file."""

    def __str__(self) -> str:
        verb = "held to" if self.basis == "calibration" else "set to about"
        which = {
            "calibration": "that neither trained nor picked the model",
            "traffic": "that a person labelled",
            "validation": "that also picked the model",
            "stand-ins": "of left-out classes",
        }
        aim, rows = (
            f"{self.rate.upper()} is {verb} {self.most:g}",
            f"{self.rows} rows {which[self.basis]}",
        )
        if self.is_live:
            return f"{aim} on live traffic, by {rows}"
        return f"{aim} only on texts like the data file's, by {rows}. Live traffic may differ"


def with_threshold_for(
    target_rate: TargetRate, fitted: FittedClassifier
) -> tuple[FittedClassifier, OperatingPoint]:
    """Return the model with its new threshold, and a record of the rows that set it.

    Rows of live traffic come first, even if they give only an estimate.
    """
    rate, limit, live = target_rate.rate, target_rate.limit, LiveEstimate.of(fitted)
    basis: Literal["calibration", "validation", "stand-ins"] = "validation"
    scored = fitted.validation
    if (
        fitted.calibration
        and len(target_rate.scores_of(fitted.calibration)) >= target_rate.min_rows
    ):
        basis, scored = "calibration", fitted.calibration
    elif fitted.left_out.lacks_oos_rows and target_rate.counts_oos:
        basis, scored = "stand-ins", fitted.left_out.with_unseen_classes
    is_live = basis == "calibration" and fitted.is_calibration_live
    if live and not is_live:
        target_rate.require(len(live.traffic))
        threshold = live.curve().threshold_at(rate, limit)
        point = OperatingPoint(rate, limit, len(live.labelled.labels), "traffic", is_live=True)
    else:
        threshold = target_rate.threshold(scored)
        point = OperatingPoint(rate, limit, len(target_rate.scores_of(scored)), basis, is_live)
    return replace(fitted, threshold=threshold, named_rate=(rate, limit)), point
