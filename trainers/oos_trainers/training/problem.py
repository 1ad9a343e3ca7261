"""What a method may learn from. Test rows are not part of it, so no method can see them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from oos_trainers.core.arrays import Ints, Mask
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.metrics.objective import Objective

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Problem:
    """The data of a trial. Every class has a training row, and no training row is out of scope."""

    classes: tuple[str, ...]
    train: Rows
    validation: Rows
    objective: Objective
    word_vectors: WordVectors | None = None
    negatives: Rows | None = None
    """Out-of-scope rows that came with the training rows."""
    encoder: tuple[str, str | None] | None = None
    """The source and revision of an embedder that can be fine-tuned."""
    reviewed: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    """The digests of training texts that a model chose for labelling. No rate may count them."""
    class_positions: Ints | None = None
    """If classes were dropped, the index that each remaining class had before."""

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def train_and_negatives(self) -> Rows:
        return self.train + self.negatives if self.negatives else self.train

    @property
    def all_rows(self) -> Rows:
        return self.train_and_negatives + self.validation

    def are_fair(self, rows: Rows) -> Mask:
        """Which rows may be measured on."""
        return ~np.isin(digests(rows.inputs.texts), self.reviewed)

    def with_training_rows(self, rows: Rows) -> Self:
        negatives = self.negatives + rows[rows.is_oos] if self.negatives else rows[rows.is_oos]
        return replace(self, train=self.train + rows[~rows.is_oos], negatives=negatives)

    def with_known_classes(self, known: Ints) -> Self:
        """Keep only the rows of the `known` classes. Out-of-scope rows are dropped too."""
        train, validation = (
            rows.with_known_classes(known) for rows in (self.train, self.validation)
        )
        return replace(
            self,
            classes=tuple(self.classes[label] for label in known),
            train=train[~train.is_oos],
            validation=validation[~validation.is_oos],
            negatives=None,
            class_positions=known,
        )


def once_per_problem(build: Callable[[Problem], T]) -> Callable[[Problem], T]:
    """Cache a function for as long as its problem lives, since a worker runs many trials on one."""
    built: WeakKeyDictionary[Problem, T] = WeakKeyDictionary()

    def cached(problem: Problem) -> T:
        if problem not in built:
            built[problem] = build(problem)
        return built[problem]

    return cached
