"""Fits a model's confidence and shortlists on its out-of-sample validation scores."""

import math
from dataclasses import replace
from typing import Final

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtr, ndtri

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.confidence import Confidence, NormalScale, best_lead

COVERAGE: Final = 0.95
ASSUMED_OOS_SHARE: Final = 0.2
"""The share of traffic that is taken to be out of scope, when unseen classes stand in for it."""
PRIOR_IN_SCOPE: Final = np.array([1.5, -1.5, 0, 0])
PRIOR_RIGHT_CLASS: Final = np.array([2.5, 0, 0, 1.5])
PRIOR_PRECISION: Final = 0.5
"""The weights are pulled toward typical ones, which matters only with a few dozen rows."""


def fit_confidence(
    validation: LabelledScores, held_out: LabelledScores | None
) -> Confidence | None:
    if validation.class_scores is None:  # A resumed trial of release d0bafe0 kept only the best.
        return None
    is_in_scope, oos_score = ~validation.is_oos, validation.oos_score
    if held_out:
        oos_score = np.append(validation.in_scope_scores, _stand_in_scores(validation, held_out))
    leads, zeros = best_lead(validation.class_scores), np.zeros(len(PRIOR_IN_SCOPE))
    unfitted = Confidence(_normal_scale(oos_score), _normal_scale(leads), zeros, zeros, None)

    features = unfitted.features(DetectorOutput(validation.class_scores, validation.oos_score))
    right_class = _logistic(features[is_in_scope], ~validation.mislabelled, PRIOR_RIGHT_CLASS)
    if held_out:  # Stand-ins have no class scores, so all rows get the same lead.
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
    scores, count = np.asarray(in_scope.class_scores), len(in_scope.labels)
    gaps = np.sort(scores.max(axis=1) - scores[np.arange(count), in_scope.labels])
    rank = math.ceil(round(COVERAGE * (count + 1), 9))
    return float(gaps[rank - 1]) if rank <= count else None


def _stand_in_scores(validation: LabelledScores, held_out: LabelledScores) -> Floats:
    """Scores of unseen classes, in the assumed number, on the scale of the validation scores."""
    ours, theirs = validation.in_scope_scores, held_out.in_scope_scores
    count = math.ceil(len(ours) * ASSUMED_OOS_SHARE / (1 - ASSUMED_OOS_SHARE))
    scores = np.quantile(held_out.oos_score[held_out.is_oos], (np.arange(count) + 0.5) / count)
    return np.asarray(ours.mean() + (scores - theirs.mean()) * ours.std() / (theirs.std() or 1))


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
