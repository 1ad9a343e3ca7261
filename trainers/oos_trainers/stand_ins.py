"""Whole classes that play the part of out-of-scope rows, for data that has too few of those."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from oos_trainers.problem import Problem
from oos_trainers.rows import Rows

FEWEST_OOS_ROWS: Final = 5
HELD_OUT_SHARE: Final = 0.3
MAX_ROWS: Final = 2000
USUAL_FRR: Final = 0.15
USUAL_FRR_CLASSES: Final = 4
"""The usual FRR counts as much as this many stand-in classes."""


@dataclass(frozen=True)
class Rehearsal:
    """A problem with fewer classes, and rows that are out of scope for it."""

    problem: Problem
    stand_ins: Rows
    """Kept out of `problem`, as the final fit will have no such rows to learn from either."""


def needs_stand_ins(validation: Rows) -> bool:
    return int(validation.is_oos.sum()) < FEWEST_OOS_ROWS


def tempered_frr(measured: float, stand_in_classes: int) -> float:
    """A few classes may happen to be very easy or very hard to tell from the rest."""
    total = stand_in_classes * measured + USUAL_FRR_CLASSES * USUAL_FRR
    return total / (stand_in_classes + USUAL_FRR_CLASSES)


def hold_out_classes(problem: Problem, seed: int) -> Rehearsal:
    rng = np.random.default_rng(seed)
    order = rng.permutation(problem.n_classes)
    # The class that is held out last has validation rows, so that some are sure to remain.
    order = np.roll(order, -1 - int(np.argmax(np.isin(order, problem.validation.labels))))
    known = np.sort(order[max(1, round(HELD_OUT_SHARE * problem.n_classes)) :])
    rows = (problem.validation + problem.train).knowing_only(known)
    stand_ins = rows[rng.permutation(np.flatnonzero(rows.is_oos))[:MAX_ROWS]]
    return Rehearsal(problem.knowing_only(known), stand_ins)
