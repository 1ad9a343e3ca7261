"""Fits the head of `fusion`, with its left-out outputs in closed form.

Let M = K + ridge I and W = M^-1 Y. The outputs on a block B of rows are Y_B - ridge W_B. Had the
block been left out, they would be Y_B - ((M^-1)_BB)^-1 W_B. So one inverse serves to leave out each
row alone, and each whole class. Only its triangular factor U is needed, where M^-1 = U U^T.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import strtri

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.rows import OOS
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.heads.base import Activations
from oos_trainers.heads.blended_ridge import BLOCK_ELEMENTS, BlendedRidge, Regression, nearest
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.experts import MAX_ROWS
from oos_trainers.training.learnt_rows import Similarity, learnt_rows_of
from oos_trainers.training.problem import Problem

SHRINKAGE_ROWS_SQUARED: Final = 15
"""Ridge regression gives a class of n rows about 1 / (1 + this / n^2) of a large class's output."""
MIN_BOOSTED_ROWS: Final = 3
"""A smaller class is boosted as if it had this many rows. More would raise mostly its noise."""


@dataclass(frozen=True)
class RidgeFit:
    head: BlendedRidge
    validation: Activations
    """The activations of each validation row, had that row not been learnt."""
    validation_labels: Ints
    unseen: Activations
    """The activations of in-scope validation rows, had their whole class not been learnt."""
    unseen_labels: Ints
    class_sizes: Ints
    class_cosines: Floats
    """The cosines between the classes' means in the kernel's feature space."""
    n_experts: int

    @property
    def boosts(self) -> Floats:
        """The factors that raise each class's output to that of a class of the median size."""
        shrinkage = 1 + SHRINKAGE_ROWS_SQUARED / np.maximum(self.class_sizes, MIN_BOOSTED_ROWS) ** 2
        usual = np.median(np.repeat(shrinkage, self.class_sizes))
        return np.asarray(np.maximum(shrinkage / usual, 1))

    def candidate(self, detector: FusedScores, codes: Floats) -> Candidate:
        return Candidate(
            Classifier(codes, self.head, detector),
            detector(self.validation).against(self.validation_labels),
            detector(self.unseen, absent=self.unseen_labels).oos,
        )


def fit_blended_ridge(
    problem: Problem, *, shares: tuple[float, ...], gamma: float, ridge: float
) -> RidgeFit:
    learnt = learnt_rows_of(problem)
    labels, places = learnt.rows.labels, learnt.validation_places
    shape = len(labels), problem.n_classes + 1
    weights, row_effect, class_effect = (np.zeros(shape, np.float32) for _ in range(3))
    regression, between = Regression(shares, gamma, weights, ridge), learnt.similarity(shares)
    for expert in learnt.experts:
        rows, cells = expert.rows, np.ix_(expert.rows, expert.labels)
        system = regression.kernel(between(rows, rows))
        system[np.diag_indices_from(system)] += ridge
        factor = _factor_of_inverse(system)
        targets = np.equal.outer(labels[rows], expert.labels).astype(np.float32)
        solution = factor @ (factor.T @ targets)
        weights[cells] = solution
        row_effect[cells] = _own_effect(factor, solution, learnt.twins[rows]) - ridge * solution
        class_effect[cells] = _own_effect(factor, solution, labels[rows]) - ridge * solution
    head = BlendedRidge(learnt.views, learnt.rows.is_oos, (regression,))

    scored = np.unique(places[places >= 0])
    blocks = np.array_split(scored, 1 + len(scored) * len(labels) // BLOCK_ELEMENTS)
    alone_blocks: list[Activations] = []
    class_blocks: list[Activations] = []
    for rows in blocks:
        similarity = between(rows, np.arange(len(labels)))
        outputs = regression.kernel(similarity) @ weights
        for found, block_of_row, effect in (
            (alone_blocks, learnt.twins, row_effect),
            (class_blocks, labels, class_effect),
        ):
            passed_over = head.is_oos | np.equal.outer(block_of_row[rows], block_of_row)
            found.append(Activations(nearest(similarity, passed_over), outputs - effect[rows]))
    alone, with_class = map(Activations.concatenate, (alone_blocks, class_blocks))
    order = np.searchsorted(scored, places)
    if (unlearnt := places < 0).any():
        alone = Activations.concatenate([alone, head(problem.validation.inputs[unlearnt])])
        order[unlearnt] = len(scored) + np.arange(unlearnt.sum())
    in_scope = labels[scored] != OOS
    return RidgeFit(
        head,
        validation=alone[order],
        validation_labels=problem.validation.labels,
        unseen=with_class[in_scope],
        unseen_labels=labels[scored][in_scope],
        class_sizes=np.bincount(labels[labels != OOS]),
        class_cosines=_class_cosines(labels, regression, between),
        n_experts=len(learnt.experts),
    )


def _factor_of_inverse(system: Floats) -> Floats:
    """It takes half the time of the whole inverse. `system` is overwritten."""
    # The system is symmetric, and its transpose has the memory order that LAPACK needs.
    lower = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    inverse, _ = strtri(lower, lower=True, overwrite_c=True)
    return np.asarray(inverse.T)


def _own_effect(factor: Floats, solution: Floats, block_of_row: Ints) -> Floats:
    """((M^-1)_BB)^-1 W_B, for each block B of rows that share a number."""
    effect = solution / np.einsum("ij,ij->i", factor, factor)[:, None]
    numbers, sizes = np.unique(block_of_row, return_counts=True)
    for number in numbers[sizes > 1]:
        block = np.flatnonzero(block_of_row == number)
        rows = factor[block]
        effect[block] = np.linalg.solve(rows @ rows.T, solution[block])
    return np.asarray(effect)


def _class_cosines(labels: Ints, regression: Regression, between: Similarity) -> Floats:
    n_classes = labels.max() + 1
    each = max(2, MAX_ROWS // n_classes)
    rows = np.sort(np.concatenate([np.flatnonzero(labels == n)[:each] for n in range(n_classes)]))
    membership = np.equal.outer(labels[rows], np.arange(n_classes)).astype(np.float32)
    kernel = regression.kernel(between(rows, rows))
    products = membership.T @ kernel @ membership
    lengths = np.sqrt(products.diagonal())
    return np.asarray(products / np.outer(lengths, lengths))
