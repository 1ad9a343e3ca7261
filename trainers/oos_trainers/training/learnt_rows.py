"""The rows that `fusion` learns, with the similarities that all trials on them share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.origins import Use, may
from oos_trainers.core.rows import Inputs
from oos_trainers.features.views import Views, blend
from oos_trainers.training.experts import MAX_OWN_ROWS, experts
from oos_trainers.training.problem import Problem, once_per_problem

BLOCK_ROWS: Final = 1500

Similarity: TypeAlias = Callable[[Ints, Ints], Floats]
"""Gives the blended similarity of some rows to others, which must be in ascending order."""


def distinct_rows(problem: Problem) -> Ints:
    """The positions in `all_rows` of those to learn: at most `MAX_OWN_ROWS` of a label."""
    first, rng = np.unique(_first_of_twins(problem)), np.random.default_rng(0)
    labels = np.unique(problem.all_rows.label_sets[first], axis=0, return_inverse=True)[1]
    of_each_class = (rng.permutation(first[labels == label]) for label in np.unique(labels))
    return np.sort(np.concatenate([each[:MAX_OWN_ROWS] for each in of_each_class]))


def _first_of_twins(problem: Problem) -> Ints:
    """For each of `all_rows`, the position of its first twin with the same label."""
    pairs = np.column_stack([problem.all_rows.label_sets, problem.twins.view(np.int64)])
    _, first, distinct = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
    return np.asarray(first[distinct])


class LearntRows:
    """Twins of one label are learnt once, and twins of several labels are left out together."""

    def __init__(self, problem: Problem) -> None:
        rows, kept = problem.all_rows, distinct_rows(problem)
        twins, first = np.unique(problem.twins, return_inverse=True)[1], _first_of_twins(problem)
        place = np.full(len(rows), -1)
        place[kept] = np.arange(len(kept))

        self.rows = rows[kept]
        self.twins: Ints = twins[kept]
        """For each row, a number that it shares with its twins."""
        self.validation_twins: Ints = twins[len(rows) - len(problem.validation) :]
        self.validation_places: Ints = place[first][len(rows) - len(problem.validation) :]
        """The index in `rows` of each validation row or its twin, or -1 if it is not learnt."""
        is_own = may(Use.RANK, self.rows.origins)
        has_own = np.isin(self.rows.label_sets, np.append(self.rows.label_sets[is_own], OOS)).all(
            axis=1
        )
        self.is_teachers = ~is_own & has_own
        """Which rows count for less. A class that has no other rows needs them in full."""
        self.views = Views.fit(self.rows.inputs)
        self.experts = list(experts(self.rows, np.random.default_rng(0)))
        every = np.arange(len(kept))
        self._similarities = (
            self.views.similarities_between(every, every) if len(self.experts) == 1 else None
        )
        self._last: tuple[list[str], Floats] | None = None

    def similarities_to(self, inputs: Inputs) -> Floats:
        """Each member of an ensemble asks about the same texts in turn, so the last are kept."""
        if self._last is None or self._last[0] != inputs.cleaned:
            self._last = inputs.cleaned, self.views.similarities(inputs)
        return self._last[1]

    def similarity(self, shares: Sequence[float]) -> Similarity:
        if self._similarities is None:
            return partial(self._blended_in_blocks, shares)
        blended = blend(self._similarities, shares)

        def between(rows: Ints, columns: Ints) -> Floats:
            some = blended.take(rows, axis=0)
            return some if len(columns) == len(blended) else some.take(columns, axis=1)

        return between

    def _blended_in_blocks(self, shares: Sequence[float], rows: Ints, columns: Ints) -> Floats:
        """Before they are blended, the views take several times the memory."""
        blocks = np.array_split(rows, 1 + len(rows) // BLOCK_ROWS)
        return np.concatenate(
            [blend(self.views.similarities_between(each, columns), shares) for each in blocks]
        )


learnt_rows_of = once_per_problem(LearntRows)
