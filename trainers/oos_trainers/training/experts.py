"""Cuts a kernel system that is too large into overlapping systems that are not.

A group of similar classes is fitted on its own rows, and on the other rows that are most like
them. Far rows would have had weights near zero anyway, so little is lost, and time and memory
grow only linearly with the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.geometry import class_means
from oos_trainers.core.label_sets import OOS, pairs, to_mask
from oos_trainers.core.rows import Rows

MAX_ROWS_UNCUT: Final = 6000
"""Up to this size, one system costs less than the experts that would replace it."""
MAX_ROWS: Final = 4096
MAX_OWN_ROWS: Final = 2048
SAMPLED_ROWS: Final = 768
"""The number of rows sampled at random, to keep an expert's outputs low far from its classes."""
ANCHORS: Final = 256
"""The number of an expert's own rows to which the similarity of other rows is measured."""


@dataclass(frozen=True)
class Expert:
    labels: Ints
    rows: Ints
    """The indices of the rows that it is fitted on, in ascending order."""


def experts(rows: Rows, rng: np.random.Generator) -> Iterator[Expert]:
    """Divide the classes among experts."""
    positions, of_rows = pairs(rows.label_sets)
    labels, sizes = np.unique(of_rows, return_counts=True)
    if len(rows) <= MAX_ROWS_UNCUT:
        yield Expert(labels, np.arange(len(rows)))
        return
    vectors, is_class = rows.inputs.vectors, labels != OOS
    means, sizes = class_means(vectors[positions], of_rows), np.minimum(sizes, MAX_OWN_ROWS)
    groups = _groups(labels[is_class], sizes[is_class], means[is_class])
    for group in filter(len, (*groups, labels[~is_class])):
        own = rng.permutation(np.flatnonzero(to_mask(rows.label_sets, group).any(axis=1)))
        is_sampled = rng.random(len(rows)) < SAMPLED_ROWS / len(rows)
        priority = (vectors @ vectors[own[:ANCHORS]].T).max(axis=1) + 2 * is_sampled
        priority[own[:MAX_OWN_ROWS]] += 4
        priority[own[MAX_OWN_ROWS:]] -= 4  # A class that comes with many others may have more.
        yield Expert(group, np.sort(np.argsort(-priority)[:MAX_ROWS]))


def _groups(labels: Ints, sizes: Ints, means: Floats) -> Iterator[Ints]:
    """Bisect the classes along the principal axis of their means until each group is small."""
    if sizes.sum() <= MAX_OWN_ROWS:
        yield np.sort(labels)
        return
    centred = means - means.mean(axis=0)
    order = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False).Vh[0])
    n_groups = -(-sizes.sum() // MAX_OWN_ROWS)
    cut = np.searchsorted(
        np.cumsum(sizes[order]), sizes.sum() * (n_groups // 2) / n_groups, "right"
    )
    for half in np.split(order, [np.clip(cut, 1, len(order) - 1)]):
        yield from _groups(labels[half], sizes[half], means[half])
