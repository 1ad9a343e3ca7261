"""95 % confidence intervals for error rates, and paired comparisons of two classifiers."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.f1 import pooled_f1
from oos_trainers.metrics.objective import ISER_WEIGHT, Objective
from oos_trainers.metrics.scores import Interval, LabelledScores, Metrics

RESAMPLES: Final = 1000
BLOCK_ELEMENTS: Final = 2_000_000


@dataclass(frozen=True)
class Lead:
    """By how much one classifier's error is below another's on the same rows."""

    size: float
    interval: Interval

    @property
    def is_gain(self) -> bool:
        return self.interval[0] > 0

    @property
    def is_noise(self) -> bool:
        return self.interval[0] <= 0 <= self.interval[1]


def metrics_with_intervals(scored: LabelledScores, threshold: float) -> Metrics:
    """Compute the metrics. FAR, FRR and ISER get Wilson intervals, EER and AUROC bootstrap ones."""
    metrics = scored.rates(threshold)
    metrics.intervals = rate_intervals(metrics.rates(), metrics.rows, metrics.oos_rows)
    metrics.intervals |= _answer_intervals(metrics)
    if metrics.exact_share is not None:
        metrics.intervals |= {
            "micro_f1": percentile_interval(resampled_f1(scored, threshold, pooled_f1)),
            "exact_share": wilson_interval(metrics.exact_share, metrics.rows),
        }
    if scored.has_both_kinds:
        eers, aurocs = _bootstrap(scored, lambda curves: np.stack([curves.eer(), curves.auroc()]))
        metrics.intervals |= {
            "eer": percentile_interval(eers),
            "auroc": percentile_interval(aurocs),
        }
    return metrics


def _answer_intervals(metrics: Metrics) -> dict[str, Interval]:
    answered = round(metrics.rows * (metrics.answered_share or 0))
    counts = {"answered_share": metrics.rows, "precision": answered}
    return {name: wilson_interval(getattr(metrics, name), n) for name, n in counts.items() if n}


def rate_intervals(rates: Mapping[str, Any], rows: int, oos_rows: int) -> dict[str, Interval]:
    """Compute Wilson intervals from row counts. EER is treated as the mean of a FAR and an FRR."""
    inside = rows - oos_rows
    counts = {"far": oos_rows, "frr": inside, "iser": inside, "eer": 4 * inside * oos_rows // rows}
    return {name: wilson_interval(rates[name], n) for name, n in counts.items() if n}


def leads_over(
    behind: LabelledScores, others: Iterable[LabelledScores], objective: Objective
) -> Iterator[Lead]:
    """The lead of each of `others`, which must have scored the same rows in the same order."""
    error, samples = objective.error(behind.curve), resampled_errors(behind, objective)
    for ahead in others:
        interval = percentile_interval(samples - resampled_errors(ahead, objective))
        yield Lead(float(error - objective.error(ahead.curve)), interval)


def leads_in_objective(
    ahead: LabelledScores, behind: LabelledScores, objective: Objective
) -> Floats:
    """Draw paired bootstrap samples of the error of `behind` minus that of `ahead`.

    Both must have scored the same rows in the same order.
    """
    return resampled_errors(behind, objective) - resampled_errors(ahead, objective)


def leads_in_loss(ahead: LabelledScores, behind: LabelledScores, objective: Objective) -> Floats:
    areas = [_bootstrap(each, partial(objective.loss, iser=0.0)) for each in (ahead, behind)]
    return (
        areas[1]
        - areas[0]
        + ISER_WEIGHT * _in_scope_means(behind.label_errors - ahead.label_errors, ahead)
    )


def leads_in_iser(ahead: LabelledScores, behind: LabelledScores) -> Floats:
    return _in_scope_means(behind.mislabelled.astype(float) - ahead.mislabelled, ahead)


def _in_scope_means(values: Floats, scored: LabelledScores) -> Floats:
    """The mean, in each bootstrap sample, of a value for each in-scope row."""
    gains, inside = np.zeros(len(scored.labels)), ~scored.is_oos
    gains[inside] = values
    return np.concatenate([gains[rows[:, inside]].mean(axis=1) for rows in _resamples(~inside)])


def resampled_errors(scores: LabelledScores, objective: Objective) -> Floats:
    return _bootstrap(scores, objective.error)


def resampled_f1(
    scores: LabelledScores, threshold: float, f1: Callable[[Ints, Ints], float]
) -> Floats:
    """An F-score on each bootstrap sample. All scores of the same rows get the same samples."""
    answers = scores.answers(threshold)
    samples = (rows for block in _resamples(scores.is_oos) for rows in block)
    return np.array([f1(scores.label_sets[rows], answers[rows]) for rows in samples])


def _bootstrap(scored: LabelledScores, statistic: Callable[[ErrorCurve], Floats]) -> Floats:
    is_oos = scored.is_oos
    curves = (ErrorCurve(scored.ranking_score[rows], is_oos) for rows in _resamples(is_oos))
    return np.concatenate(list(map(statistic, curves)), axis=-1)


def _resamples(is_oos: Mask) -> Iterator[Ints]:
    """Yield blocks of bootstrap indices, shaped (samples, rows) and stratified by `is_oos`."""
    # The fixed seed draws the same rows for every classifier, which is what pairs a comparison.
    rng, step = np.random.default_rng(0), max(1, BLOCK_ELEMENTS // len(is_oos))
    for start in range(0, RESAMPLES, step):
        rows = np.empty((min(step, RESAMPLES - start), len(is_oos)), dtype=np.int64)
        for kind in (is_oos, ~is_oos):
            rows[:, kind] = rng.choice(np.flatnonzero(kind), (len(rows), int(kind.sum())))
        yield rows


def percentile_interval(samples: Floats) -> Interval:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)


def wilson_interval(rate: float, rows: int) -> Interval:
    # SciPy has this in `stats`, whose import would cost every command a second.
    spread = 1.959964**2 / rows
    half_width = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = ((rate + spread / 2 + sign * half_width) / (1 + spread) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)
