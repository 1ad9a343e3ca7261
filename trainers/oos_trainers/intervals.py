"""How far to trust a rate: 95 % intervals, and whether one classifier really leads another."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Final, TypeAlias

import numpy as np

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
    found = rate_intervals(asdict(rates), rates.rows, rates.oos_rows)
    if scored.has_both_kinds:
        curves = _resampled(scored)
        found |= {"eer": _central(curves.eer()), "auroc": _central(curves.auroc())}
    return found


def rate_intervals(rates: Mapping[str, Any], rows: int, oos_rows: int) -> dict[str, Interval]:
    """Wilson intervals, from the counts alone. EER is taken as the mean of a FAR and an FRR."""
    inside = rows - oos_rows
    counts = {"far": oos_rows, "frr": inside, "iser": inside, "eer": 4 * inside * oos_rows // rows}
    return {name: _wilson(rates[name], n) for name, n in counts.items() if n}


def lead(ahead: Scored, behind: Scored, objective: Objective) -> Lead:
    size = objective.error(behind.curve) - objective.error(ahead.curve)
    return Lead(float(size), _central(leads_in_objective(ahead, behind, objective)))


def leads_in_objective(ahead: Scored, behind: Scored, objective: Objective) -> Floats:
    """A paired bootstrap. Both must have scored the same rows in one order."""
    return objective.error(_resampled(behind)) - objective.error(_resampled(ahead))


def leads_in_loss(ahead: Scored, behind: Scored, objective: Objective) -> Floats:
    with_worse_labels = objective.loss(_resampled(behind), leads_in_iser(ahead, behind))
    return with_worse_labels - objective.loss(_resampled(ahead), 0.0)


def leads_in_iser(ahead: Scored, behind: Scored) -> Floats:
    gains = behind.mislabelled.astype(np.float32) - ahead.mislabelled
    return np.asarray(np.random.default_rng(0).choice(gains, (RESAMPLES, len(gains))).mean(axis=1))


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
    # SciPy has this in `stats`, whose import would cost every command a second.
    spread = 1.959964**2 / rows
    half_width = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = ((rate + spread / 2 + sign * half_width) / (1 + spread) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)
