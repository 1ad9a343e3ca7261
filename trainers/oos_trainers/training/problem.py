"""What a method may learn from. Test rows are not part of it, so no method can see them."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Final, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from oos_trainers.core.arrays import Ints, Mask
from oos_trainers.core.label_sets import OOS, first_rows, pairs
from oos_trainers.core.origins import Use, may
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests, twin_digests
from oos_trainers.features.encoder import Encoder
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.metrics.objective import Objective
from oos_trainers.reading.reader import Reader

T = TypeVar("T")

FOLDS: Final = 4
ENOUGH_VALIDATION_ROWS: Final = 3000
SAMPLE_ROWS: Final = 4096


@dataclass(frozen=True, eq=False)
class Problem:
    """The data of a trial. Every class has a row, and no training row is out of scope.

    A trial learns the validation rows too, and is ranked by scores that left them out.
    """

    classes: tuple[str, ...]
    train: Rows
    validation: Rows
    objective: Objective
    word_vectors: WordVectors | None = None
    negatives: Rows | None = None
    """Out-of-scope rows that came with the training rows."""
    encoder: Encoder | None = None
    """The encoder to tune, if there is one that can be."""
    class_positions: Ints | None = None
    """If classes were dropped, the index that each remaining class had before."""
    reader: Reader = field(default_factory=Reader)
    """It made the inputs of the rows from their texts."""
    guarded_class: str | None = None
    """If the user has only one class, its name. `classes` are then clusters of its rows."""

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def users_classes(self) -> tuple[str, ...]:
        return self.classes if self.guarded_class is None else (self.guarded_class,)

    def as_labelled(self, rows: Rows) -> Rows:
        """Some of its rows, with indices into `users_classes`."""
        return replace(rows, label_sets=np.minimum(rows.label_sets, len(self.users_classes) - 1))

    @property
    def train_and_negatives(self) -> Rows:
        return self.train + self.negatives if self.negatives else self.train

    @property
    def all_rows(self) -> Rows:
        return self.train_and_negatives + self.validation

    @cached_property
    def twins(self) -> Ints:
        """For each of `all_rows`, the digest that it shares with its twins."""
        return twin_digests(self.all_rows.inputs.cleaned)

    @cached_property
    def digest(self) -> str:
        """It tells apart problems with other rows, labels or splits."""
        rows = self.twins.tobytes() + pairs(self.all_rows.label_sets)[1].tobytes()
        return f"{len(self.validation)}-{zlib.crc32(rows):08x}"

    @property
    def counts_in_rates(self) -> Mask:
        """For each validation row. Reviewed ones are no fair sample, and do not."""
        return may(Use.VALIDATE, self.validation.origins)

    @property
    def row_folds(self) -> Ints:
        """The fold of each validation row."""
        return (self.twins[len(self.twins) - len(self.validation) :] % FOLDS).astype(np.int64)

    @property
    def class_folds(self) -> Ints:
        """The fold of each class. Classes with similar names are often alike, and are parted."""
        return np.arange(self.n_classes) % FOLDS

    @cached_property
    def can_be_unseen(self) -> Mask:
        """Which validation rows are out of scope once a fold of classes is left out.

        If every row has classes of several folds, losing its first class has to do.
        """
        is_in_one = are_in_one_fold(self.validation.label_sets)
        return is_in_one if is_in_one[self.counts_in_rates].any() else ~self.validation.is_oos

    @property
    def unseen_folds(self) -> Ints:
        """The fold of classes of each such row."""
        return self.class_folds.take(self.validation.labels[self.can_be_unseen])

    def has_class_in(self, fold: int, rows: Rows) -> Mask:
        return np.asarray(
            np.isin(rows.label_sets, np.flatnonzero(self.class_folds == fold)).any(axis=1)
        )

    @property
    def has_several_labels(self) -> bool:
        return self.labels_a_row > 1

    @cached_property
    def labels_a_row(self) -> float:
        """The mean number of classes of an in-scope row."""
        sets = self.all_rows.label_sets
        return float(np.sum(sets != OOS) / np.sum(sets[:, 0] != OOS))

    @property
    def rows_by_fold(self) -> dict[int, Ints]:
        """The positions of the validation rows in each fold that has any."""
        folds = self.row_folds
        return {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds).tolist()}

    @property
    def rows_by_class_fold(self) -> dict[int, Ints]:
        """The same for the rows that can be unseen, by the folds of their classes."""
        rows, folds = np.flatnonzero(self.can_be_unseen), self.unseen_folds
        return {fold: rows[folds == fold] for fold in np.unique(folds).tolist()}

    def without_rows(self, fold: int) -> Self:
        return self.leaving_out(self.row_folds == fold)

    def without_classes(self, fold: int) -> Self:
        whole = self.leaving_out(np.zeros(len(self.validation), bool))
        return whole.with_known_classes(np.flatnonzero(self.class_folds != fold))

    def with_training_rows(self, rows: Rows) -> Self:
        negatives = self.negatives + rows[rows.is_oos] if self.negatives else rows[rows.is_oos]
        return replace(self, train=self.train + rows[~rows.is_oos], negatives=negatives)

    def with_more_validation_rows(self) -> Self:
        """Move training rows to validation. A row of each class stays."""
        train, room = (
            self.train_and_negatives,
            max(0, ENOUGH_VALIDATION_ROWS - len(self.validation)),
        )
        order = np.argsort(digests(train.inputs.texts), kind="stable")
        labels, firsts = first_rows(train.label_sets[order])
        spare = np.delete(order, firsts[labels != OOS])
        spare = spare[may(Use.VALIDATE, train.origins[spare])]
        is_moved = np.isin(np.arange(len(train)), spare[:room])
        moved = replace(
            self, train=train[:0], negatives=None, validation=self.validation + train[is_moved]
        )
        return moved.with_training_rows(train[~is_moved])

    def leaving_out(self, which: Mask) -> Self:
        """Train on every row but these validation rows and their twins. Each class keeps a row."""
        rows = self.all_rows
        is_kept = ~np.isin(self.twins, self.twins[len(rows) - len(which) :][which])
        labels, firsts = first_rows(rows.label_sets)
        is_kept[firsts[(labels != OOS) & ~np.isin(labels, rows.label_sets[is_kept])]] = True
        emptied = replace(self, train=rows[:0], negatives=None, validation=rows[:0])
        return emptied.with_training_rows(rows[is_kept])

    def with_known_classes(self, known: Ints) -> Self:
        """Drop the rows that have any class but the `known` ones. Each of those keeps a row."""

        def kept(rows: Rows) -> Rows:
            is_kept = np.asarray(np.isin(rows.label_sets, [*known, OOS]).all(axis=1))
            labels, firsts = first_rows(rows.label_sets)
            is_kept[firsts[np.isin(labels, np.setdiff1d(known, rows.label_sets[is_kept]))]] = True
            return rows[is_kept].with_known_classes(known)

        train, validation = kept(self.train), kept(self.validation)
        classes = tuple(self.classes[label] for label in known)
        positions = known if self.class_positions is None else self.class_positions[known]
        return replace(
            self, classes=classes, train=train, validation=validation, class_positions=positions
        )

    def sample(self, seed: int) -> Self:
        """The same classes with at most `SAMPLE_ROWS` rows, for choices that have to be quick."""
        if len(self.all_rows) <= SAMPLE_ROWS:
            return self
        rng, validation = np.random.default_rng(seed), self.validation

        def some(rows: Rows, share: float) -> Rows:
            """Each label keeps a row, even if that makes too many."""
            order = rng.permutation(len(rows))
            firsts = np.unique(first_rows(rows.label_sets[order])[1])
            room = max(0, int(share * SAMPLE_ROWS) - len(firsts))
            return rows[np.sort(np.append(order[firsts], np.delete(order, firsts)[:room]))]

        return replace(
            self,
            train=some(self.train, 1 / 2),
            validation=some(validation[~validation.is_oos], 1 / 4)
            + some(validation[validation.is_oos], 1 / 8),
            negatives=self.negatives and some(self.negatives, 1 / 8),
        )


def are_in_one_fold(label_sets: Ints) -> Mask:
    """Which rows are in scope, with all their classes in one of the `class_folds`."""
    is_alike = (label_sets % FOLDS == label_sets[:, :1] % FOLDS) | (label_sets == OOS)
    return np.asarray(is_alike.all(axis=1) & (label_sets[:, 0] != OOS))


def once_per_problem(build: Callable[[Problem], T]) -> Callable[[Problem], T]:
    """Cache a function for as long as its problem lives, since a worker runs many trials on one."""
    built: WeakKeyDictionary[Problem, T] = WeakKeyDictionary()

    def cached(problem: Problem) -> T:
        if problem not in built:
            built[problem] = build(problem)
        return built[problem]

    return cached
