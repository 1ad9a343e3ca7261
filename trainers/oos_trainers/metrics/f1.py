"""The F-scores of the open-set literature, and the precision and recall of each class.

Labels and answers are arrays of `label_sets`.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.arrays import Ints
from oos_trainers.core.label_sets import OOS, as_sets, pairs


def macro_f1(labels: Ints, answers: Ints) -> float:
    """The mean F1 of the classes that occur in either array, "out of scope" being one of them."""
    # scikit-learn has this, but importing it would cost every worker seconds.
    rows, given, hits = _counts(labels, answers)
    return float(np.mean(2 * hits[rows + given > 0] / (rows + given)[rows + given > 0]))


def macro_f1_of_labels(labels: Ints, answers: Ints) -> float:
    """The same over the classes that have a row, so that two models are judged on the same ones."""
    rows, given, hits = _counts(labels, answers)
    return float(np.mean(2 * hits[rows > 0] / (rows + given)[rows > 0]))


def pooled_f1(labels: Ints, answers: Ints) -> float:
    """Micro-averaged F1 of the known classes (Prakhya et al.). Correct rejections do not count."""
    rows, given, hits = _counts(labels, answers)[:, 1:].sum(axis=1)
    return float(2 * hits / max(rows + given, 1))


class ClassMetrics(BaseModel):
    """A rejected row counts as missed. A share of no rows is 0."""

    rows: int
    precision: float
    recall: float
    f1: float


def metrics_by_class(
    labels: Ints, answers: Ints, classes: Sequence[str]
) -> dict[str, ClassMetrics]:
    """The metrics of each class that occurs among the labels or the answers."""
    counts = _counts(labels, answers)[:, 1:].T.tolist()
    return {
        name: ClassMetrics(
            rows=n, precision=hit / max(given, 1), recall=hit / max(n, 1), f1=2 * hit / (n + given)
        )
        for name, (n, given, hit) in zip(classes, counts, strict=False)
        if n + given
    }


def _counts(labels: Ints, answers: Ints) -> Ints:
    """How often `OOS`, and then each class, is a label, an answer, and both."""
    size, labels, answers = (
        max(labels.max(), answers.max()) + 1 - OOS,
        as_sets(labels),
        as_sets(answers),
    )
    (rows, right), (_, given) = pairs(labels), pairs(answers)
    is_hit = np.where(
        right == OOS, answers[rows, 0] == OOS, (answers[rows] == right[:, None]).any(axis=1)
    )
    return np.array(
        [np.bincount(each - OOS, minlength=size) for each in (right, given, right[is_hit])]
    )
