"""Whole classes that play the part of out-of-scope rows, for data that has too few of those."""

from typing import Final

import numpy as np

from oos_trainers.core.rows import Rows
from oos_trainers.training.problem import Problem

MIN_OOS_ROWS: Final = 5
HELD_OUT_CLASS_SHARE: Final = 0.3
MAX_HELD_OUT_ROWS: Final = 2000


def needs_held_out_classes(validation: Rows) -> bool:
    return int(validation.is_oos.sum()) < MIN_OOS_ROWS


def hold_out_classes(problem: Problem, seed: int) -> tuple[Problem, Rows]:
    """Return the problem without some of its classes, and their rows labelled out of scope.

    The smaller problem has no out-of-scope row, because the final fit will have none either.
    """
    rng = np.random.default_rng(seed)
    order = rng.permutation(problem.n_classes)
    # A class that has validation rows goes last. It is never held out, so some are sure to remain.
    order = np.roll(order, -1 - int(np.argmax(np.isin(order, problem.validation.labels))))
    # Classes that have only reviewed rows go last too, as they have no row to be measured on.
    fair_labels = np.append(
        problem.train.labels[problem.are_fair(problem.train)], problem.validation.labels
    )
    order = order[np.argsort(~np.isin(order, fair_labels), kind="stable")]
    known = np.sort(order[max(1, round(HELD_OUT_CLASS_SHARE * problem.n_classes)) :])
    rows = (problem.validation + problem.train).with_known_classes(known)
    held_out = rows[
        rng.permutation(np.flatnonzero(rows.is_oos & problem.are_fair(rows)))[:MAX_HELD_OUT_ROWS]
    ]
    return problem.with_known_classes(known), held_out
