"""The estimator's targets and answers where `y` has a list of labels for each text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from oos_trainers.calibration.confidence import PRIOR_PRECISION, logistic_weights
from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.label_sets import OOS, to_mask
from oos_trainers.core.rows import class_sets
from oos_trainers.core.validation import LISTS
from oos_trainers.metrics.scores import Scores
from oos_trainers.model.decision import MARGIN
from oos_trainers.model.fitted import FittedClassifier


def matrix_columns(y: Any) -> list[Any] | None:
    """The labels of the columns, if `y` is an indicator matrix."""
    if getattr(y, "ndim", None) is None and not (
        isinstance(y, list) and all(isinstance(row, LISTS) and len(row) == len(y[0]) for row in y)
    ):
        return None
    matrix = _dense(y)
    if matrix.ndim != 2 or matrix.shape[1] < 2 or not set(matrix.flat) <= {0, 1}:
        return None
    return list(getattr(y, "columns", range(matrix.shape[1])))


def as_lists(y: Any) -> Iterable[Any]:
    """An indicator matrix becomes lists of labels. Anything else stays as it is."""
    if not (columns := matrix_columns(y)):
        return y  # type: ignore[no-any-return]
    return [[columns[at] for at in np.flatnonzero(row)] for row in _dense(y)]


def _dense(y: Any) -> NDArray[Any]:
    return np.asarray(y.toarray() if hasattr(y, "toarray") else y)


@dataclass(frozen=True)
class MultilabelAnswers:
    """Gives answers in the form of `y`. Each array has a column for each of `labels`."""

    fitted: FittedClassifier
    labels: Sequence[Any]
    is_matrix: bool
    slope: float
    """It turns a margin into the log-odds of its label."""

    @classmethod
    def fit(cls, fitted: FittedClassifier, labels: Sequence[Any], is_matrix: bool) -> Self:
        rows = fitted.decision(fitted.validation)
        margins = _margins(rows, fitted).reshape(-1, 1).astype(float)
        has_label = to_mask(rows.label_sets, np.arange(len(fitted.classes))).ravel()
        [slope] = logistic_weights(margins, has_label, np.array([10.0]), PRIOR_PRECISION / 100)
        return cls(fitted, labels, is_matrix, float(slope))

    def margins(self, scores: Scores) -> Floats:
        """Above 0 for the labels that a text gets. A label that no row had stays below."""
        margins = np.pad(_margins(scores, self.fitted), ((0, 0), (0, 1)), constant_values=-1)
        return margins[:, self._columns].astype(np.float64)

    def chances(self, scores: Scores) -> Floats:
        return np.asarray(expit(self.slope * self.margins(scores)))

    def answers(self, scores: Scores) -> NDArray[Any]:
        margins = self.margins(scores)
        if self.is_matrix:
            return (margins > 0).astype(np.int64)
        orders = (np.argsort(-row, kind="stable")[: np.sum(row > 0)] for row in margins)
        return np.fromiter(([self.labels[at] for at in order] for order in orders), object)

    @property
    def _columns(self) -> Ints:
        return class_sets(map(str, self.labels), self.fitted.classes)[:, 0]


def _margins(shown: Scores, fitted: FittedClassifier) -> Floats:
    """Each class's score less the cut, moved across 0 where the answer overrules it."""
    scores, cut = shown.class_scores, fitted.decision.label_cut
    margins = scores - (scores.max(axis=1, keepdims=True) if cut is None else cut)
    answers = shown.answers(fitted.threshold)
    is_given = to_mask(answers, np.arange(scores.shape[1]))
    most = np.where(answers[:, 0] == OOS, fitted.threshold - shown.oos_score, 0) - MARGIN
    return np.where(is_given, np.maximum(margins, MARGIN), np.minimum(margins, most[:, None]))
