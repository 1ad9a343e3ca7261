"""Gives the rows of a single class the classes that every method needs: their clusters."""

from dataclasses import replace
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import class_means, squared_distances
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import Rows
from oos_trainers.errors import InputError
from oos_trainers.training.problem import FOLDS, Problem

ROWS_A_CLUSTER: Final = 10
MAX_CLUSTERS: Final = 200


def clustered(problem: Problem) -> Problem:
    """A problem of one class becomes a guard's, by k-means. Any other stays as it is."""
    if problem.n_classes > 1:
        return problem
    from sklearn.cluster import KMeans  # It takes a second to import.

    rows = problem.all_rows
    vectors = np.unique(rows.inputs.vectors[~rows.is_oos], axis=0)
    if len(vectors) < FOLDS:
        raise InputError("A guard needs texts that differ more than these do. Add some.")
    count = np.clip(len(vectors) // ROWS_A_CLUSTER, FOLDS, MAX_CLUSTERS)
    centres = KMeans(count, n_init=1, random_state=0).fit(vectors).cluster_centers_
    centres = centres[np.unique(squared_distances(vectors, centres).argmin(axis=1))]
    train, validation = (_by_nearest(side, centres) for side in (problem.train, problem.validation))
    # Methods need a training row of every class.
    labels, firsts = np.unique(validation.labels, return_index=True)
    is_moved = np.isin(np.arange(len(validation)), firsts[~np.isin(labels, [OOS, *train.labels])])
    return replace(
        problem,
        classes=tuple(f"cluster {number}" for number in range(1, len(centres) + 1)),
        train=train + validation[is_moved],
        validation=validation[~is_moved],
        guarded_class=problem.classes[0],
    )


def in_classes_of(problem: Problem, rows: Rows) -> Rows:
    """More rows for a problem. If it is a guard's, each in-scope one joins its nearest cluster."""
    if problem.guarded_class is None:
        return rows
    learnt = problem.all_rows[~problem.all_rows.is_oos]
    return _by_nearest(rows, class_means(learnt.inputs.vectors, learnt.labels))


def _by_nearest(rows: Rows, centres: Floats) -> Rows:
    nearest = squared_distances(rows.inputs.vectors, centres).argmin(axis=1)
    return replace(rows, label_sets=np.where(rows.is_oos, OOS, nearest))
