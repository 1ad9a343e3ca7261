"""The two F-scores of the open-set literature, and the precision and recall of each class."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.arrays import Ints
from oos_trainers.core.rows import OOS


def macro_f1(labels: Ints, answers: Ints) -> float:
    """The mean F1 of the classes that occur in either array, "out of scope" being one of them."""
    # scikit-learn has this, but importing it would cost every worker seconds.
    occurrences = np.bincount(np.concatenate([labels, answers]) - OOS)
    hits = np.bincount(labels[labels == answers] - OOS, minlength=len(occurrences))
    return float(np.mean(2 * hits[occurrences > 0] / occurrences[occurrences > 0]))


def macro_f1_of_labels(labels: Ints, answers: Ints) -> float:
    """The same over the classes that have a row, so that two models are judged on the same ones."""
    hits, rows, given = (
        np.bincount(each - OOS, minlength=max(labels.max(), answers.max()) + 1 - OOS)
        for each in (labels[labels == answers], labels, answers)
    )
    return float(np.mean(2 * hits[rows > 0] / (rows + given)[rows > 0]))


def pooled_f1(labels: Ints, answers: Ints) -> float:
    """Micro-averaged F1 of the known classes (Prakhya et al.). Correct rejections do not count."""
    hits = np.sum((labels == answers) & (labels != OOS))
    return float(2 * hits / max(np.sum(labels != OOS) + np.sum(answers != OOS), 1))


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
    rows, answered, hits = (
        np.bincount(each[each != OOS], minlength=len(classes)).tolist()
        for each in (labels, answers, labels[labels == answers])
    )
    return {
        name: ClassMetrics(
            rows=n, precision=hit / max(given, 1), recall=hit / max(n, 1), f1=2 * hit / (n + given)
        )
        for name, n, given, hit in zip(classes, rows, answered, hits, strict=True)
        if n + given
    }
