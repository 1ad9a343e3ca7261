"""Estimates FAR and FRR on live traffic from a few labelled texts and many unlabelled ones.

A logistic model of P(out of scope | score) is fitted to the labelled texts' left-out scores. That
is sound even for texts that a model chose, as it did not see their labels. Each message of the
traffic then counts as out of scope with that probability, which gives both rates at any threshold.
"""

from dataclasses import dataclass
from typing import Final, Literal, Self

import numpy as np
from scipy.special import expit

from oos_trainers.calibration.confidence import logistic_weights, normal_scale
from oos_trainers.calibration.threshold import evenly_spaced
from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.origins import FAIR_SAMPLE, may
from oos_trainers.metrics.intervals import percentile_interval
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import TOLERATED_FRR, Objective
from oos_trainers.metrics.scores import LabelledScores, LiveRates, Reason, Scores

MIN_LABELS: Final = 10
PRIOR_ROWS: Final = 2
"""The validation rows count as this many labels, and so do the unseen classes."""
PRIOR_WEIGHTS: Final = np.array([0, 2.0])
PRIOR_PRECISION: Final = 0.01
FAIR_ROWS_FOR_HALF: Final = 300
"""This many labels of a fair sample count as much as the logistic model, which may be wrong."""
UNSEEN_SHARE: Final = 0.1
RESAMPLES: Final = 400
WIDENING: Final = 1.4
"""The bootstrap trusts the logistic model, so its intervals are stretched by this factor."""


@dataclass(frozen=True)
class WeightedCurve:
    """FAR and FRR of scores that are partly in scope and partly out of scope."""

    thresholds: Floats
    far: Floats
    frr: Floats
    oos_share: float

    @classmethod
    def of(cls, scores: Scores, oos: Floats, in_scope: Floats) -> Self:
        """Between two scores both rates are interpolated, as new texts will fall there too."""
        is_open = ~(scores.is_ruled_in | scores.is_ruled_out)
        thresholds, place = np.unique(scores.oos_score[is_open], return_inverse=True)

        def accepted(weights: Floats) -> Floats:
            at = np.bincount(place, weights[is_open])
            return np.asarray(
                (weights[scores.is_ruled_in].sum() + at.cumsum() - at / 2) / weights.sum()
            )

        share = float(oos.sum() / (oos + in_scope).sum())
        return cls(thresholds, accepted(oos), 1 - accepted(in_scope), share)

    def rates(self, threshold: float) -> tuple[float, float, float, float]:
        """FAR, FRR, EER and the share that is out of scope."""
        far, frr = (float(np.interp(threshold, self.thresholds, r)) for r in (self.far, self.frr))
        return far, frr, float(np.interp(0, self.far - self.frr, self.far)), self.oos_share

    def threshold_at(self, rate: Literal["far", "frr"], value: float) -> float:
        sign, values = (1, self.far) if rate == "far" else (-1, self.frr)
        return float(np.interp(sign * value, sign * values, self.thresholds))


@dataclass(frozen=True)
class LiveEstimate:
    labelled: LabelledScores
    is_fair: Mask
    traffic: Scores
    validation: Floats
    """The scores of the in-scope validation rows."""
    unseen: Floats

    @classmethod
    def of(cls, scores: LeftOutScores) -> Self | None:
        """None without enough labelled traffic. Without its messages, the fair sample stands in."""
        labelled = scores.rows[scores.is_live]
        is_fair = may(FAIR_SAMPLE, scores.origins[scores.is_live])
        traffic = scores.traffic or labelled[is_fair]
        if min(len(labelled.labels), np.sum(traffic.reasons == Reason.SCORE)) < MIN_LABELS:
            return None
        stand_ins = scores.with_unseen_classes if len(scores.unseen) else scores.validation
        return cls(
            labelled,
            is_fair,
            traffic,
            stand_ins.in_scope_scores,
            stand_ins.oos_score[stand_ins.is_oos],
        )

    def curve(self, rng: np.random.Generator | None = None) -> WeightedCurve:
        """With `rng`, every row gets a random weight: one draw of the Bayesian bootstrap."""

        def weights(count: int) -> Floats:
            return rng.exponential(size=count) if rng else np.ones(count)

        prior = [evenly_spaced(each, PRIOR_ROWS) for each in (self.validation, self.unseen)]
        scores = np.concatenate([self.labelled.ranking_score, *prior])
        is_oos = np.append(self.labelled.is_oos, np.repeat([False, True], list(map(len, prior))))
        traffic, is_open = self.traffic, self.traffic.reasons == Reason.SCORE
        scale = normal_scale(traffic.oos_score[is_open])
        of_labels = weights(len(scores))
        features = np.column_stack([np.ones(len(scores)), scale(scores)])
        offset, slope = logistic_weights(
            features, is_oos, PRIOR_WEIGHTS, PRIOR_PRECISION, of_labels
        )
        chances = expit(offset + slope * scale(traffic.oos_score))
        chances = np.where(is_open, chances, traffic.is_ruled_out)

        fair = np.flatnonzero(self.is_fair)
        of_traffic = weights(len(is_open)) * FAIR_ROWS_FOR_HALF / len(is_open)
        mass, chances = np.append(of_traffic, of_labels[fair]), np.append(chances, is_oos[fair])
        return WeightedCurve.of(
            Scores.concatenate([traffic, self.labelled[fair]]), mass * chances, mass * (1 - chances)
        )

    def threshold(self, objective: Objective) -> float:
        """Traffic changes, so unseen classes make up a small share of the out-of-scope texts."""
        curve = self.curve()
        if objective is Objective.FAR:
            return curve.threshold_at("frr", TOLERATED_FRR)
        on_unseen = np.searchsorted(np.sort(self.unseen), curve.thresholds) / max(
            len(self.unseen), 1
        )
        far = curve.far + UNSEEN_SHARE * (on_unseen - curve.far)
        return float(np.interp(0, far - curve.frr, curve.thresholds))

    def rates(self, threshold: float) -> LiveRates:
        names, rng = ("far", "frr", "eer", "oos_share"), np.random.default_rng(0)
        rates = np.array(self.curve().rates(threshold))
        draws = np.array([self.curve(rng).rates(threshold) for _ in range(RESAMPLES)])
        stretched = np.clip(rates + WIDENING * (draws - np.median(draws, axis=0)), 0, 1)
        return LiveRates(
            **dict(zip(names, rates.tolist(), strict=True)),
            intervals=dict(zip(names, map(percentile_interval, stretched.T), strict=True)),
            rows=len(self.labelled.labels),
        )


def live_rates(scores: LeftOutScores, threshold: float) -> LiveRates | None:
    estimate = LiveEstimate.of(scores)
    return estimate.rates(threshold) if estimate else None
