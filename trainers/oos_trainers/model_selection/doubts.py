"""What to mend in the data, by the ridge head's outputs on rows that it has left out."""

from typing import Final

import numpy as np

from oos_trainers.core.label_sets import to_mask
from oos_trainers.core.rows import Rows
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics.objective import Objective
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem

SMOOTHING: Final = 0.5
"""It is more than a model has, so that one wrong label sways its neighbours less."""
OWN_WEIGHT: Final = 3
"""A row between two classes has some output for its own. A mislabelled one has none."""
MIN_DOUBT: Final = 0.12


class LeftOutOutputs:
    def __init__(self, rows: Rows, classes: tuple[str, ...]) -> None:
        """No row may be out of scope."""
        problem = Problem(classes, rows[:-1], rows[-1:], Objective.EER)
        fit = Fusion(smoothing=SMOOTHING).fit_head(problem)
        self.rows = learnt_rows_of(problem).rows
        """The rows that were judged. Of twins with one label there is only the first."""
        self._outputs = fit.learnt_outputs[:, :-1] * fit.boosts
        self._is_own = to_mask(self.rows.label_sets, np.arange(len(classes)))

    def doubtful(self) -> list[tuple[int, int]]:
        """The position and the likelier class of each doubtful row, the most doubtful first."""
        is_own = self._is_own
        others = np.where(is_own, -np.inf, self._outputs)
        doubts = others.max(axis=1) - OWN_WEIGHT * np.mean(self._outputs, axis=1, where=is_own)
        # The only row of a class has nothing to agree with.
        doubts[is_own[:, is_own.sum(axis=0) < 2].any(axis=1)] = 0
        order = np.argsort(-doubts, kind="stable")[: np.sum(doubts > MIN_DOUBT)]
        return list(zip(order.tolist(), others[order].argmax(axis=1).tolist(), strict=True))

    def recalls(self) -> list[float]:
        """For each class, the share of its rows whose best class it is, or among whose best."""
        ranks = np.argsort(np.argsort(-self._outputs, axis=1, kind="stable"), axis=1)
        is_right = self._is_own & (ranks < self._is_own.sum(axis=1, keepdims=True))
        return list((is_right.sum(axis=0) / self._is_own.sum(axis=0)).tolist())
