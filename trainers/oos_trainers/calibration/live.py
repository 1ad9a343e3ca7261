"""Estimates the rates on live traffic from a few labelled texts and many unlabelled ones.

A logistic model of P(out of scope | score) is fitted to the labelled texts' left-out scores. That
is sound even for texts that a model chose, as it did not see their labels. Each message of the
traffic then counts as out of scope with that probability, which gives both rates at any threshold.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal, NamedTuple, Self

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
from oos_trainers.model.confidence import Confidence
from oos_trainers.model.decision import Decision
from oos_trainers.model.fitted import FittedClassifier

MIN_LABELS: Final = 10
PRIOR_ROWS: Final = 2
"""The validation rows count as this many labels, and so do the unseen classes."""
PRIOR_WEIGHTS: Final = np.array([0, 2.0])
PRIOR_PRECISION: Final = 0.01
FAIR_ROWS_FOR_HALF: Final = 300
"""This many labels of a fair sample count as much as the logistic model, which may be wrong."""
UNSEEN_SHARE: Final = 0.1
RIGHT_CLASS_PRECISION: Final = 1.0
RESAMPLES: Final = 200
WIDENING: Final = 1.4
"""The bootstrap trusts the logistic model, so its intervals are stretched by this factor."""


class Draw(NamedTuple):
    """For each of some texts: its weight, and its chances of being OOS and labelled rightly."""

    mass: Floats
    oos: Floats
    right: Floats


@dataclass(frozen=True)
class WeightedCurve:
    """FAR and FRR of scores that are partly in scope and partly out of scope."""

    thresholds: Floats
    far: Floats
    frr: Floats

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

        return cls(thresholds, accepted(oos), 1 - accepted(in_scope))

    @property
    def eer(self) -> float:
        return float(np.interp(0, self.far - self.frr, self.far))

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

    @cached_property
    def texts(self) -> Scores:
        """The traffic, and then the labelled rows that are a fair sample of it."""
        return Scores.concatenate([self.traffic, self.labelled[self.is_fair]])

    def draw(
        self, rng: np.random.Generator | None = None, confidence: Confidence | None = None
    ) -> Draw:
        """With `rng`, every row gets a random weight: one draw of the Bayesian bootstrap."""
        labelled, traffic, is_open = (
            self.labelled,
            self.traffic,
            self.traffic.reasons == Reason.SCORE,
        )
        features, of_traffic, is_oos = self._features
        of_labels = bootstrap_weights(rng, len(is_oos))
        weights = logistic_weights(features, is_oos, PRIOR_WEIGHTS, PRIOR_PRECISION, of_labels)
        oos = np.where(is_open, expit(of_traffic @ weights), traffic.is_ruled_out)
        of_labels, right = of_labels[: len(self.is_fair)], np.ones(len(oos))
        if confidence:
            known, prior = labelled[~labelled.is_oos], confidence.right_class_weights
            weights = logistic_weights(
                confidence.features(known),
                ~known.mislabelled,
                prior,
                RIGHT_CLASS_PRECISION,
                of_labels[~labelled.is_oos],
            )
            right = np.where(is_open, expit(confidence.features(traffic) @ weights), 1)
        fair, mass = (
            labelled[self.is_fair],
            bootstrap_weights(rng, len(oos)) * FAIR_ROWS_FOR_HALF / len(oos),
        )
        return Draw(
            np.append(mass, of_labels[self.is_fair]),
            np.append(oos, fair.is_oos),
            np.append((1 - oos) * right, fair.has_right_classes),
        )

    @cached_property
    def _features(self) -> tuple[Floats, Floats, Mask]:
        """Of the labelled rows with the prior's, and of the traffic; and which are out of scope."""
        prior = [evenly_spaced(each, PRIOR_ROWS) for each in (self.validation, self.unseen)]
        is_oos = np.append(self.labelled.is_oos, np.repeat([False, True], list(map(len, prior))))
        scale = normal_scale(self.traffic.oos_score[self.traffic.reasons == Reason.SCORE])
        labelled, traffic = (
            np.column_stack([np.ones(len(scores)), scale(scores)])
            for scores in (
                np.concatenate([self.labelled.ranking_score, *prior]),
                self.traffic.oos_score,
            )
        )
        return labelled, traffic, is_oos

    def curve(self, draw: Draw | None = None) -> WeightedCurve:
        mass, oos, _ = draw or self.draw()
        return WeightedCurve.of(self.texts, mass * oos, mass * (1 - oos))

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

    def rates(self, decision: Decision) -> LiveRates:
        shown, rng = decision(self.texts), np.random.default_rng(0)
        is_answered = ~shown.is_rejected(decision.threshold)

        def figures(draw: Draw) -> dict[str, float]:
            mass, oos, right = draw
            return {
                "far": _mean(is_answered, mass * oos),
                "frr": _mean(~is_answered, mass * (1 - oos)),
                "eer": self.curve(draw).eer,
                "oos_share": _mean(oos, mass),
                "answered_share": _mean(is_answered, mass),
                "precision": _mean(right, mass * is_answered),
                "sure_share": _mean(~shown.is_unsure, mass),
            }

        found = figures(self.draw(None, decision.confidence))
        draws = [[*figures(self.draw(rng, decision.confidence)).values()] for _ in range(RESAMPLES)]
        stretched = widened(np.array([*found.values()]), np.array(draws))
        intervals = dict(zip(found, map(percentile_interval, stretched.T), strict=True))
        if not (decision.confidence and is_answered.any()):
            del found["precision"], intervals["precision"]
        coverage = decision.shortlist_coverage(self.labelled)
        return LiveRates(
            **found, shortlist_coverage=coverage, intervals=intervals, rows=len(self.is_fair)
        )


def bootstrap_weights(rng: np.random.Generator | None, count: int) -> Floats:
    return rng.exponential(size=count) if rng else np.ones(count)


def widened(estimates: Floats, draws: Floats) -> Floats:
    return np.asarray(np.clip(estimates + WIDENING * (draws - np.median(draws, axis=0)), 0, 1))


def _mean(values: Floats | Mask, weights: Floats) -> float:
    return float(values @ weights / max(weights.sum(), 1e-12))


def live_rates(fitted: FittedClassifier) -> LiveRates | None:
    estimate = LiveEstimate.of(fitted.left_out)
    return estimate.rates(fitted.decision) if estimate else None
