"""The rows that `fusion` learns, with the similarities that all trials on them share."""

from collections.abc import Sequence
from typing import Final
from weakref import WeakKeyDictionary

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.text import digests, without_punctuation
from oos_trainers.features.views import Views, blend
from oos_trainers.training.experts import MAX_OWN_ROWS, experts
from oos_trainers.training.problem import Problem

_OF_PROBLEM: Final["WeakKeyDictionary[Problem, LearntRows]"] = WeakKeyDictionary()


class LearntRows:
    """The distinct training and validation rows of a problem, at most `MAX_OWN_ROWS` of a class.

    Texts that differ only in punctuation are twins. A twin would give a left-out row's label away,
    so twins of one label are learnt once, and twins of several labels are left out together.
    """

    def __init__(self, problem: Problem) -> None:
        rows, rng = problem.all_rows, np.random.default_rng(0)
        keys = digests(map(without_punctuation, rows.inputs.cleaned))
        twins = np.unique(keys, return_inverse=True)[1]
        pairs = np.column_stack([rows.labels, twins])
        _, first, distinct = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        labels = rows.labels[first]
        of_each_class = (rng.permutation(first[labels == label]) for label in np.unique(labels))
        kept = np.sort(np.concatenate([each[:MAX_OWN_ROWS] for each in of_each_class]))
        place = np.full(len(rows), -1)
        place[kept] = np.arange(len(kept))

        self.rows = rows[kept]
        self.twins: Ints = twins[kept]
        """For each row, a number that it shares with its twins."""
        self.validation_places: Ints = place[first[distinct]][len(rows) - len(problem.validation) :]
        """The index in `rows` of each validation row or its twin, or -1 if it is not learnt."""
        self.views = Views.fit(self.rows.inputs)
        self.experts = list(experts(self.rows, rng))
        every = np.arange(len(kept))
        self._similarities = (
            self.views.similarities_between(every, every) if len(self.experts) == 1 else None
        )

    @classmethod
    def of(cls, problem: Problem) -> "LearntRows":
        """Build it once for each problem, as a worker runs many trials on one."""
        if problem not in _OF_PROBLEM:
            _OF_PROBLEM[problem] = cls(problem)
        return _OF_PROBLEM[problem]

    def similarity(self, shares: Sequence[float], rows: Ints, columns: Ints) -> Floats:
        """The blended similarity of some rows to others. `columns` must be in ascending order."""
        if self._similarities is None:
            return blend(self.views.similarities_between(rows, columns), shares)
        blended = blend([view[rows] for view in self._similarities], shares)
        return blended if len(columns) == len(self.rows) else blended[:, columns]
