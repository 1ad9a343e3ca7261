"""Fits the head of `fusion`, with its left-out outputs in closed form.

Let M = K + ridge I and W = M^-1 Y. Had a block B of rows been left out, the weights would be
W - (M^-1)_B E, where E = ((M^-1)_BB)^-1 W_B, and the outputs on B would be Y_B - E. So one inverse
serves to leave out each row, and each fold of classes.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.linalg.lapack import spotri

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.label_sets import OOS, to_mask
from oos_trainers.features.views import blend
from oos_trainers.heads.base import Activations
from oos_trainers.heads.blended_ridge import BlendedRidge, kernel, nearest
from oos_trainers.training.experts import MAX_ROWS
from oos_trainers.training.learnt_rows import Similarity, learnt_rows_of
from oos_trainers.training.problem import FOLDS, Problem

SHRINKAGE_ROWS_SQUARED: Final = 15
"""Ridge regression gives a class of n rows about 1 / (1 + this / n^2) of a large class's output."""
NO_TRUST: Final = 10_000
"""With this many times the penalty, a row has no weight, and is no text's neighbour."""
MIN_BOOSTED_ROWS: Final = 3
"""A smaller class is boosted as if it had this many rows. More would raise mostly its noise."""


@dataclass(frozen=True)
class RidgeFit:
    head: BlendedRidge
    validation: Activations
    """The activations of each validation row, had that row not been learnt."""
    unseen: Activations
    """The activations of each row that can be unseen, had its fold of classes not been learnt."""
    learnt_outputs: Floats
    """The outputs on each learnt row, had that row not been learnt."""
    class_sizes: Ints
    class_cosines: Floats
    """The cosines between the classes' means in the kernel's feature space."""
    inverse_rows: list[tuple[Ints, Floats]]
    """For each expert, the learnt rows that may be left out, and their rows of M^-1."""
    weights_without: dict[int, Floats]
    """The head's weights without each fold of classes."""

    @property
    def boosts(self) -> Floats:
        """The factors that raise each class's output to that of a class of the median size."""
        shrinkage = 1 + SHRINKAGE_ROWS_SQUARED / np.maximum(self.class_sizes, MIN_BOOSTED_ROWS) ** 2
        usual = np.median(np.repeat(shrinkage, self.class_sizes))
        return np.asarray(np.maximum(shrinkage / usual, 1))


def fit_blended_ridge(
    problem: Problem, *, shares: tuple[float, ...], gamma: float, ridge: float, distrust: float = 1
) -> RidgeFit:
    learnt, validation = learnt_rows_of(problem), problem.validation
    labels, between = learnt.rows.label_sets, learnt.similarity(shares)
    ridges = np.where(learnt.is_teachers, distrust * ridge, ridge).astype(np.float32)
    unseen_folds = np.full(len(validation), -1)
    unseen_folds[problem.can_be_unseen] = problem.unseen_folds
    is_in_fold = np.array([problem.has_class_in(fold, learnt.rows) for fold in range(FOLDS)])
    shape = len(labels), problem.n_classes + 1
    weights, learnt_outputs, row_effect = (np.zeros(shape, np.float32) for _ in range(3))
    weights_without = {fold: np.zeros(shape, np.float32) for fold in problem.rows_by_class_fold}
    is_scored, inverse_rows = np.isin(learnt.twins, learnt.validation_twins), []
    for expert in learnt.experts:
        rows, cells = expert.rows, np.ix_(expert.rows, expert.labels)
        targets = to_mask(labels[rows], expert.labels).astype(np.float32)
        solution, inverse = _solved(kernel(between(rows, rows), gamma), ridges[rows], targets)
        weights[cells], own_effect = solution, _own_effect(inverse, solution, learnt.twins[rows])
        inverse_rows.append((rows[is_scored[rows]], inverse[is_scored[rows]]))
        learnt_outputs[cells], row_effect[cells] = (
            targets - own_effect,
            own_effect - ridges[rows, None] * solution,
        )
        for fold, without in weights_without.items():
            without[cells] = _weights_without(inverse, solution, is_in_fold[fold, rows])
    is_ignored = learnt.is_teachers & (distrust >= NO_TRUST)
    head = BlendedRidge(learnt.views, learnt.rows.is_oos | is_ignored, shares, gamma, weights)

    alone, unseen = [], []
    for block in np.array_split(np.arange(len(validation)), 1 + len(validation) // head.block_rows):
        places, folds = learnt.validation_places[block], unseen_folds[block]
        similarity, effect = between(places, np.arange(len(labels))), row_effect[places]
        if (unlearnt := places < 0).any():
            views = learnt.views.similarities(validation.inputs[block[unlearnt]])
            similarity[unlearnt], effect[unlearnt] = blend(views, shares), 0
        values = kernel(similarity, gamma)
        is_twin = np.equal.outer(learnt.validation_twins[block], learnt.twins)
        alone.append(
            Activations(nearest(similarity, head.is_oos | is_twin), values @ weights - effect)
        )
        outputs = np.zeros_like(effect)
        for fold, without in weights_without.items():
            outputs[folds == fold] = values[folds == fold] @ without
        is_absent = head.is_oos | is_in_fold[folds[folds >= 0]]
        unseen.append(Activations(nearest(similarity[folds >= 0], is_absent), outputs[folds >= 0]))
    return RidgeFit(
        head,
        validation=Activations.concatenate(alone),
        unseen=Activations.concatenate(unseen),
        learnt_outputs=learnt_outputs,
        class_sizes=np.bincount(labels[labels != OOS]),
        class_cosines=_class_cosines(labels, gamma, between),
        inverse_rows=inverse_rows,
        weights_without=weights_without,
    )


def _solved(system: Floats, ridges: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """W and M^-1, from K, which is overwritten."""
    system[np.diag_indices_from(system)] += ridges
    # The system is symmetric, and its transpose has the memory order that LAPACK needs.
    lower = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    solution = cho_solve((lower, True), targets, check_finite=False)
    half = spotri(lower, lower=True, overwrite_c=True)[0].T
    half[np.diag_indices_from(half)] /= 2
    return solution, half + half.T


def _own_effect(inverse: Floats, solution: Floats, block_of_row: Ints) -> Floats:
    """E, for each block B of rows that share a number."""
    effect = solution / inverse.diagonal()[:, None]
    numbers, sizes = np.unique(block_of_row, return_counts=True)
    for number in numbers[sizes > 1]:
        block = np.flatnonzero(block_of_row == number)
        effect[block] = np.linalg.solve(inverse[np.ix_(block, block)], solution[block])
    return np.asarray(effect)


def _weights_without(inverse: Floats, solution: Floats, is_left_out: Mask) -> Floats:
    rows = inverse[is_left_out]
    block = cholesky(rows.compress(is_left_out, axis=1), check_finite=False)
    effect = cho_solve((block, False), solution[is_left_out], check_finite=False)
    return np.asarray((solution - rows.T @ effect) * ~is_left_out[:, None])


def _class_cosines(label_sets: Ints, gamma: float, between: Similarity) -> Floats:
    n_classes = label_sets.max() + 1
    each = max(2, MAX_ROWS // n_classes)
    has_class = to_mask(label_sets, np.arange(n_classes))
    is_used = has_class & (np.cumsum(has_class, axis=0, dtype=np.int32) <= each)
    rows = np.flatnonzero(is_used.any(axis=1))
    membership = is_used[rows].astype(np.float32)
    products = membership.T @ kernel(between(rows, rows), gamma) @ membership
    lengths = np.sqrt(products.diagonal())
    return np.asarray(products / np.outer(lengths, lengths))
