"""Fits a model's confidence and shortlists on its out-of-sample validation scores."""

import math
from dataclasses import replace
from typing import Final

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtr, ndtri

from oos_trainers.calibration.threshold import evenly_spaced
from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.confidence import Confidence, NormalScale, best_lead

COVERAGE: Final = 0.95
ASSUMED_OOS_SHARE: Final = 0.2
"""The share of traffic that is taken to be out of scope, when unseen classes stand in for it."""
PRIOR_IN_SCOPE: Final = np.array([1.5, -1.5, 0, 0])
PRIOR_RIGHT_CLASS: Final = np.array([2.5, 0, 0, 1.5])
PRIOR_PRECISION: Final = 0.5
"""The weights are pulled toward typical ones, which matters only with a few dozen rows."""


def fit_confidence(scores: LeftOutScores) -> Confidence:
    validation = scores.validation
    is_in_scope, oos_score = ~validation.is_oos, validation.oos_score
    if scores.lacks_oos_rows:
        count = math.ceil(is_in_scope.sum() * ASSUMED_OOS_SHARE / (1 - ASSUMED_OOS_SHARE))
        oos_score = np.append(validation.in_scope_scores, evenly_spaced(scores.unseen, count))
    leads, zeros = best_lead(validation.class_scores), np.zeros(len(PRIOR_IN_SCOPE))
    unfitted = Confidence(_normal_scale(oos_score), _normal_scale(leads), zeros, zeros, None)

    features = unfitted.features(DetectorOutput(validation.class_scores, validation.oos_score))
    right_class = _logistic(features[is_in_scope], ~validation.mislabelled, PRIOR_RIGHT_CLASS)
    if scores.lacks_oos_rows:  # Unseen classes have no class scores, so all rows get the same lead.
        features = unfitted.features(DetectorOutput(np.zeros((len(oos_score), 2)), oos_score))
        features[:, -1], is_in_scope = 0, np.arange(len(oos_score)) < is_in_scope.sum()
    return replace(
        unfitted,
        in_scope_weights=_logistic(features, is_in_scope, PRIOR_IN_SCOPE),
        right_class_weights=right_class,
        shortlist_gap=_shortlist_gap(validation[~validation.is_oos]),
    )


def _shortlist_gap(in_scope: LabelledScores) -> float | None:
    """The conformal quantile of how far the right class lies behind the best one."""
    scores, count = in_scope.class_scores, len(in_scope.labels)
    gaps = np.sort(scores.max(axis=1) - scores[np.arange(count), in_scope.labels])
    rank = math.ceil(round(COVERAGE * (count + 1), 9))
    return float(gaps[rank - 1]) if rank <= count else None


def _normal_scale(values: Floats) -> NormalScale:
    normal = np.linspace(-1, 1, 41) * ndtri(1 - 0.5 / max(len(values), 2))
    return NormalScale(np.quantile(values, ndtr(normal)), normal)


def _logistic(features: Floats, outcomes: Mask, prior: Floats) -> Floats:
    """The most probable weights under a normal prior. scikit-learn's prior is always at zero."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, shift = features @ weights, weights - prior
        value = np.sum(np.logaddexp(0, logits) - outcomes * logits)
        gradient = features.T @ (expit(logits) - outcomes) + PRIOR_PRECISION * shift
        return float(value + PRIOR_PRECISION * (shift @ shift) / 2), gradient

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)
