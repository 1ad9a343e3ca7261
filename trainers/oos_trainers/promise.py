"""An error rate that the user names, kept by split conformal calibration."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from oos_trainers.arrays import Floats
from oos_trainers.errors import InputError
from oos_trainers.metrics import Scored


@dataclass(frozen=True)
class Promise:
    """A new text is as likely to take any rank among n calibration rows as any other.

    So a threshold that is wrong on fewer than `most` (n + 1) of them has an expected rate of at
    most `most`.
    """

    rate: Literal["frr", "far"]
    most: float

    @classmethod
    def of(cls, max_frr: float | None, max_far: float | None) -> Self | None:
        if max_frr and max_far:
            raise InputError("One threshold sets both rates. Give --max-frr or --max-far.")
        return cls("frr", max_frr) if max_frr else cls("far", max_far) if max_far else None

    @property
    def counts_oos(self) -> bool:
        return self.rate == "far"

    @property
    def fewest_rows(self) -> int:
        return max(1, math.ceil(round(1 / self.most, 9)) - 1)

    def scores_of(self, scored: Scored) -> Floats:
        """Of the rows that its rate counts."""
        return scored.oos_score[scored.is_oos] if self.counts_oos else scored.in_scope_scores

    def require(self, rows: int) -> None:
        if rows < self.fewest_rows:
            kind = "out-of-scope" if self.counts_oos else "in-scope"
            raise InputError(
                f"--max-{self.rate} {self.most:g} needs {self.fewest_rows} {kind} rows that the "
                f"model does not learn from, and {rows} can be spared. Give more, or a higher rate."
            )

    def threshold(self, scored: Scored) -> float:
        scores = np.sort(self.scores_of(scored))
        self.require(len(scores))
        rank = math.floor(round(self.most * (len(scores) + 1), 9))
        # The slack keeps rounding in another batch from moving that row's twins across.
        if self.counts_oos:
            return float(scores[rank - 1] - 1e-5 * abs(scores[rank - 1]) - 1e-12)
        return float(scores[-rank] + 1e-5 * abs(scores[-rank]))
