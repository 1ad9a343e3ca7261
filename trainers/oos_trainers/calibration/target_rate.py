"""A limit on FRR or FAR that the user sets, met by split conformal calibration."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.core.origins import Use
from oos_trainers.errors import InputError
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.decision import OperatingPoint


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

    @property
    def flag(self) -> str:
        return f"--max-{self.rate} {self.limit:g}"

    def counted(self, scored: LabelledScores) -> LabelledScores:
        """The rows that the rate counts: out-of-scope ones for FAR, in-scope ones for FRR."""
        return scored[scored.is_oos == self.counts_oos]

    def require(self, rows: int) -> None:
        if rows < self.min_rows:
            kind = "out-of-scope" if self.counts_oos else "in-scope"
            raise InputError(
                f"{self.flag} needs {self.min_rows} {kind} rows that the "
                f"model does not learn from, and {rows} can be spared. Give more, or a higher rate."
            )

    def threshold(self, scored: LabelledScores) -> float:
        rows = self.counted(scored)
        self.require(count := len(rows.labels))
        scores = np.sort(rows.oos_score[~rows.is_ruled_out])
        rank, n_ruled_out = math.floor(round(self.limit * (count + 1), 9)), count - len(scores)
        # Rounding varies between batches. The slack keeps that row's duplicates on the same side.
        if self.counts_oos:
            lowest = scores[:rank][-1] if len(scores) else 0
            return float(lowest - 1e-5 * abs(lowest) - 1e-12)
        if n_ruled_out >= rank:
            raise InputError(
                f"{self.flag} cannot be kept: {n_ruled_out} of {count} in-scope calibration texts "
                "are unreadable or decline their class, and so are always rejected. "
                "Add such texts to the data, or give a higher rate."
            )
        highest = scores[n_ruled_out - rank]
        return float(highest + 1e-5 * abs(highest))

    def met_on(self, scores: LeftOutScores) -> tuple[float, OperatingPoint]:
        """The threshold, and the rows that set it. Live ones come first, even for an estimate."""
        basis: Literal["calibration", "validation", "stand-ins"] = "validation"
        scored, calibration = scores.validation, scores.usable(Use.CALIBRATE)
        if len(self.counted(calibration).labels) >= self.min_rows:
            basis, scored = "calibration", calibration
        elif scores.lacks_oos_rows and self.counts_oos:
            basis, scored = "stand-ins", scores.with_unseen_classes
        is_live = basis == "calibration" and len(scores.usable(Use.CALIBRATE | Use.LIVE).labels) > 0
        if not is_live and (live := LiveEstimate.of(scores)):
            self.require(len(live.traffic.reasons))
            point = OperatingPoint(
                self.rate, self.limit, len(live.labelled.labels), "traffic", True
            )
            return live.curve().threshold_at(self.rate, self.limit), point
        point = OperatingPoint(
            self.rate, self.limit, len(self.counted(scored).labels), basis, is_live
        )
        return self.threshold(scored), point
