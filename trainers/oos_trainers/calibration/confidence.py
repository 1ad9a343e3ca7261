"""Fits a model's confidence and shortlists on its out-of-sample scores."""

import math
from typing import Final

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtr, ndtri

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.confidence import Confidence, NormalScale, best_lead

COVERAGE: Final = 0.95
ASSUMED_OOS_SHARE: Final = 0.2
"""The share of traffic that is taken to be out of scope, when unseen classes stand in for it."""
PRIOR_IN_SCOPE: Final = np.array([1.5, -1.5, 0])
PRIOR_RIGHT_CLASS: Final = np.array([2.5, 0, 0, 1.5])
PRIOR_PRECISION: Final = 0.5
"""The weights are pulled toward typical ones, which matters only with a few dozen rows."""
LIVE_PRECISION: Final = 1.0
"""Texts of live traffic then move them, against this pull."""


def fit_confidence(scores: LeftOutScores) -> Confidence:
    live = scores.rows[scores.is_live]
    validation, known = scores.validation, scores.validation[~scores.validation.is_oos]
    n_known, oos = len(known.labels), validation.ranking_score[validation.is_oos]
    # As for the threshold, half of what is out of scope is taken to be on topics that are new.
    n_oos, parts = float(len(oos)), [oos, scores.unseen]
    if scores.lacks_oos_rows:
        n_oos, parts = n_known * ASSUMED_OOS_SHARE / (1 - ASSUMED_OOS_SHARE), [scores.unseen]
    parts = list(filter(len, parts))
    oos_score = np.concatenate([known.ranking_score, *parts])
    weights = np.concatenate(
        [np.ones(n_known), *(np.full(len(p), n_oos / len(parts) / len(p)) for p in parts)]
    )

    scales = (
        normal_scale(np.append(oos_score, live.oos_score[~live.is_ruled_out])),
        normal_scale(best_lead(known.class_scores, scores.label_cut)),
    )
    unfitted = Confidence(*scales, np.empty(0), np.empty(0), None, scores.label_cut)

    is_in_scope, live_known = np.arange(len(oos_score)) < n_known, live[~live.is_oos]
    in_scope = logistic_weights(
        unfitted.score_features(oos_score), is_in_scope, PRIOR_IN_SCOPE, PRIOR_PRECISION, weights
    )
    in_scope = logistic_weights(
        unfitted.score_features(live.ranking_score), ~live.is_oos, in_scope, LIVE_PRECISION
    )
    right = logistic_weights(
        unfitted.features(known), ~known.mislabelled, PRIOR_RIGHT_CLASS, PRIOR_PRECISION
    )
    right = logistic_weights(
        unfitted.features(live_known), ~live_known.mislabelled, right, LIVE_PRECISION
    )
    gaps = [gap for gap in map(_shortlist_gap, (live_known, known)) if gap is not None]
    # Unseen classes have no lead, and a learnt topic's is misleadingly small, so it gets no weight.
    return Confidence(
        *scales, np.append(in_scope, 0), right, max(gaps, default=None), scores.label_cut
    )


def _shortlist_gap(in_scope: LabelledScores) -> float | None:
    """The conformal quantile of how far the right class lies behind the best one."""
    scores, count = in_scope.class_scores, len(in_scope.labels)
    gaps = np.sort(scores.max(axis=1) - in_scope.least_own_scores)
    rank = math.ceil(round(COVERAGE * (count + 1), 9))
    return float(gaps[rank - 1]) if rank <= count else None


def normal_scale(values: Floats) -> NormalScale:
    normal = np.linspace(-1, 1, 41) * ndtri(1 - 0.5 / max(len(values), 2))
    return NormalScale(np.quantile(values, ndtr(normal)), normal)


def logistic_weights(
    features: Floats,
    outcomes: Mask,
    prior: Floats,
    precision: float,
    row_weights: Floats | float = 1.0,
) -> Floats:
    """The most probable weights under a normal prior. scikit-learn's prior is always at zero."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, shift = features @ weights, weights - prior
        value = np.sum(row_weights * (np.logaddexp(0, logits) - outcomes * logits))
        gradient = features.T @ (row_weights * (expit(logits) - outcomes)) + precision * shift
        return float(value + precision * (shift @ shift) / 2), gradient

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)
