"""How far to trust a rate: 95 % intervals, and whether one classifier really leads another."""

from dataclasses import dataclass
from typing import Final, TypeAlias

import numpy as np
from scipy.stats import binomtest

from oos_trainers.arrays import Floats
from oos_trainers.curve import ErrorCurve
from oos_trainers.metrics import Rates, Scored
from oos_trainers.objective import Objective

Interval: TypeAlias = tuple[float, float]

RESAMPLES: Final = 1000


@dataclass(frozen=True)
class Lead:
    """By how much one classifier's error is below another's on the same rows."""

    size: float
    interval: Interval

    @property
    def is_noise(self) -> bool:
        return self.interval[0] <= 0 <= self.interval[1]


def intervals(scored: Scored, rates: Rates) -> dict[str, Interval]:
    """Wilson intervals for the rates that are counts, bootstrap intervals for EER and AUROC."""
    counted = {
        "far": (rates.far, rates.oos_rows),
        "frr": (rates.frr, rates.rows - rates.oos_rows),
        "iser": (rates.iser, rates.rows - rates.oos_rows),
    }
    found = {name: _wilson(rate, n) for name, (rate, n) in counted.items() if rate is not None}
    if scored.has_both_kinds:
        curves = _resampled(scored)
        found |= {"eer": _central(curves.eer()), "auroc": _central(curves.auroc())}
    return found


def lead(ahead: Scored, behind: Scored, objective: Objective) -> Lead:
    """A paired bootstrap of the objective. Both must have scored the same rows in one order."""
    size = objective.error(behind.curve) - objective.error(ahead.curve)
    sizes = objective.error(_resampled(behind)) - objective.error(_resampled(ahead))
    return Lead(float(size), _central(sizes))


def _resampled(scored: Scored) -> ErrorCurve:
    # The fixed seed draws the same rows for every classifier, which is what pairs a comparison.
    rng = np.random.default_rng(0)
    samples = np.empty((RESAMPLES, len(scored.labels)), dtype=scored.oos_score.dtype)
    for kind in (scored.is_oos, ~scored.is_oos):
        samples[:, kind] = rng.choice(scored.oos_score[kind], (RESAMPLES, int(kind.sum())))
    return ErrorCurve(samples, scored.is_oos)


def _central(samples: Floats) -> Interval:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)


def _wilson(rate: float, rows: int) -> Interval:
    low, high = binomtest(round(rate * rows), rows).proportion_ci(method="wilson")
    return float(low), float(high)
