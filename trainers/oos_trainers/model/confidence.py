"""Turns a model's scores into the chance that its answer is right, and into a shortlist."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.component import Component
from oos_trainers.metrics.scores import Reason, Scores

MAX_SHORTLIST: Final = 5
OTHERS_SHARPNESS: Final = 5
"""The chance that the best class is wrong goes to the others by a softmax that is this sharp."""


@dataclass(frozen=True)
class NormalScale(Component, kind="normal-scale"):
    """A rising map that gives some values a standard normal distribution, whatever their scale."""

    quantiles: Floats
    normal_quantiles: Floats

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.quantiles, self.normal_quantiles))


@dataclass(frozen=True)
class Confidence(Component, kind="confidence"):
    """Two logistic models, which do not depend on the threshold.

    One gives the chance that a text is in scope, and the other the chance that the best class of an
    in-scope text is right. They read the out-of-scope score and the best class's lead.
    """

    score_scale: NormalScale
    lead_scale: NormalScale
    in_scope_weights: Floats
    right_class_weights: Floats
    shortlist_gap: float | None
    """A class is shortlisted if it is this close to the best. None means too few rows to tell."""
    label_cut: float | None = None
    """With one, an answer is right only if it has all of a text's classes, and no other."""

    def __call__(self, scores: Scores, is_rejected: Mask) -> Floats:
        in_scope, right_class = self.chances(scores)
        # A text whose class was excluded is rightly rejected if it is of that class, too.
        wrongly_rejected = in_scope * np.where(
            scores.reasons == Reason.EXCLUDED, 1 - right_class, 1
        )
        return np.where(is_rejected, 1 - wrongly_rejected, in_scope * right_class)

    def of_label(self, scores: Scores) -> Floats:
        """The chance that the best class is the right answer."""
        return np.multiply(*self.chances(scores))

    def is_shortlisted(self, class_scores: Floats) -> Mask:
        """For each text and class."""
        last = np.sort(class_scores, axis=1)[:, -MAX_SHORTLIST:][:, :1]
        near = class_scores.max(axis=1, keepdims=True) - (self.shortlist_gap or 0)
        return np.asarray(class_scores >= np.maximum(last, near))

    def probabilities(self, scores: Scores, is_rejected: Mask) -> Floats:
        """The chance of each class and, last, of being out of scope.

        The threshold is not at even odds. Where the answer is not the likeliest, it is raised.
        """
        in_scope, right_class = self.chances(scores)
        rows, best = np.arange(len(is_rejected)), scores.class_scores.argmax(axis=1)
        behind = scores.class_scores - scores.class_scores.max(axis=1, keepdims=True)
        shares = np.exp(OTHERS_SHARPNESS * behind / (np.ptp(behind, axis=1, keepdims=True) + 1e-9))
        shares[rows, best] = 0
        shares *= ((1 - right_class) / np.maximum(shares.sum(axis=1), 1e-30))[:, None]
        shares[rows, best] = 1 - shares.sum(axis=1)
        chances = np.column_stack([in_scope[:, None] * shares, 1 - in_scope])
        chances[rows, np.where(is_rejected, -1, best)] = chances.max(axis=1) + 1e-6
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def chances(self, scores: Scores) -> tuple[Floats, Floats]:
        """That a text is in scope, and that its best class is then right."""
        features = self.features(scores)
        in_scope = _sigmoid(features @ self.in_scope_weights)
        in_scope[scores.reasons == Reason.DECLINED] = 0.5  # A rule's guess against the score.
        return in_scope, _sigmoid(features @ self.right_class_weights)

    def features(self, scores: Scores) -> Floats:
        lead = self.lead_scale(best_lead(scores.class_scores, self.label_cut))
        return np.column_stack([self.score_features(scores.oos_score), lead])

    def score_features(self, oos_score: Floats) -> Floats:
        score = self.score_scale(oos_score)
        return np.column_stack([np.ones_like(score), score, np.maximum(score - 0.5, 0)])


def best_lead(class_scores: Floats, label_cut: float | None) -> Floats:
    """The least change of a score that changes the classes. With no cut, it is the best's lead."""
    ordered, cut = np.sort(class_scores, axis=1), np.inf if label_cut is None else label_cut
    best, second = ordered[:, -1], ordered[:, -min(2, ordered.shape[1])]
    to_cut = np.abs(ordered[:, :-1] - cut).min(axis=1, initial=np.inf)
    return np.asarray(np.minimum(np.where(second < cut, best - second, np.inf), to_cut))


def _sigmoid(logits: Floats) -> Floats:
    """Importing SciPy's would add a fifth to the time of a first answer."""
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
