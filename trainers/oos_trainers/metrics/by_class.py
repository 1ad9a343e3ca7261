"""Precision, recall and F1 of each class."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.arrays import Ints
from oos_trainers.core.rows import OOS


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
