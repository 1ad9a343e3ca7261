"""The classes of some rows, as one array. Rows with one class each make a single column.

Each row of the array has its class indices in ascending order, and then `OOS` to fill it up. So an
out-of-scope row has nothing but `OOS`.
"""

from collections.abc import Collection, Sequence
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Ints, Mask

OOS: Final = -1
"""The class index of an out-of-scope row."""


def as_sets(labels: Ints) -> Ints:
    """It takes one index for each row, too."""
    return labels[:, None] if labels.ndim == 1 else labels


def padded(sets: Sequence[Collection[int]], width: int = 1) -> Ints:
    width = max(width, *map(len, sets), 0)
    rows = [sorted(each) + [OOS] * (width - len(each)) for each in sets]
    return np.array(rows, np.int64).reshape(len(sets), width)


def unpadded(sets: Ints) -> list[tuple[int, ...]]:
    return [tuple(index for index in row if index != OOS) for row in sets.tolist()]


def in_order(sets: Ints) -> Ints:
    """Restore the order, after indices were changed or set to `OOS`."""
    return np.sort(sets.astype(np.uint64), axis=1).astype(np.int64)  # `OOS` becomes the largest.


def stacked(parts: Sequence[Ints]) -> Ints:
    shape = sum(map(len, parts)), max(part.shape[1] for part in parts)
    sets, start = np.full(shape, OOS), 0
    for part in parts:
        sets[start : (start := start + len(part)), : part.shape[1]] = part
    return sets


def from_mask(has_class: Mask) -> Ints:
    """The mask is shaped (rows, classes). If no row has a class, the result has no column."""
    rows, classes = np.nonzero(has_class)
    columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
    sets = np.full((len(has_class), columns.max(initial=-1) + 1), OOS)
    sets[rows, columns] = classes
    return sets


def to_mask(sets: Ints, labels: Ints) -> Mask:
    """Whether each row has each of the `labels`. Only an out-of-scope row has `OOS`."""
    mask = np.equal.outer(sets[:, 0], labels)
    for column in sets.T[1:]:
        mask |= np.equal.outer(column, labels) & (column != OOS)[:, None]
    return np.asarray(mask)


def pairs(sets: Ints) -> tuple[Ints, Ints]:
    """Each row's position with each of its labels. An out-of-scope row has one, `OOS`."""
    rows, columns = np.nonzero((sets != OOS) | (np.arange(sets.shape[1]) == 0))
    return rows, sets[rows, columns]


def first_rows(sets: Ints) -> tuple[Ints, Ints]:
    """The labels that occur, and the position of the first row that has each."""
    rows, labels = pairs(sets)
    distinct, firsts = np.unique(labels, return_index=True)
    return distinct, rows[firsts]


def are_equal(one: Ints, other: Ints) -> Mask:
    both = stacked([one, other])
    return np.asarray((both[: len(one)] == both[len(one) :]).all(axis=1))


def has_several(sets: Ints) -> Mask:
    return np.asarray((sets[:, 1:] != OOS).any(axis=1))
