"""A smaller problem, for choices that have to be quick however many rows there are."""

from dataclasses import replace

import numpy as np

from oos_trainers.core.rows import Rows
from oos_trainers.training.experts import MAX_ROWS
from oos_trainers.training.problem import Problem


def subsampled(problem: Problem, seed: int) -> Problem:
    """The same classes, with no more rows than `fusion` fits as one system, in seconds."""
    if len(problem.all_rows) <= MAX_ROWS:
        return problem
    rng, validation = np.random.default_rng(seed), problem.validation

    def sample(rows: Rows, share: float) -> Rows:
        """Each label keeps a row, even if that makes too many."""
        order = rng.permutation(len(rows))
        firsts = np.unique(rows.labels[order], return_index=True)[1]
        room = max(0, int(share * MAX_ROWS) - len(firsts))
        return rows[np.sort(np.append(order[firsts], np.delete(order, firsts)[:room]))]

    return replace(
        problem,
        train=sample(problem.train, 1 / 2),
        validation=sample(validation[~validation.is_oos], 1 / 4)
        + sample(validation[validation.is_oos], 1 / 8),
        negatives=problem.negatives and sample(problem.negatives, 1 / 8),
    )
