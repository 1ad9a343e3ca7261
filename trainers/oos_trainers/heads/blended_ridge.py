"""Kernel ridge regression on a blend of meaning and spelling, with out of scope as a class."""

from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from oos_trainers.arrays import Floats, Ints, Mask
from oos_trainers.heads.base import Activations, Head
from oos_trainers.heads.experts import MAX_OWN_ROWS, experts
from oos_trainers.rows import Inputs, Rows
from oos_trainers.spelling import Spelling
from oos_trainers.text import digests

NEAREST: Final = 10
BLOCK_ELEMENTS: Final = 2_500_000


@dataclass(frozen=True)
class BlendedRidge(Head, kind="blended-ridge"):
    """outputs(x) = sum over rows r of exp(2 sharpness (s(x, r) - 1)) weights[r].

    s is a blend of the embeddings' cosine and the n-grams'. The last output stands for out of
    scope. `hidden` holds s for the nearest in-scope rows, nearest first.
    """

    vectors: Floats
    is_oos: Mask
    spelling: Spelling | None
    spelling_share: float
    sharpness: float
    weights: Floats

    @classmethod
    def fit(
        cls,
        train: Rows,
        validation: Rows,
        *,
        spelling_share: float,
        sharpness: float,
        ridge: float,
        seed: int,
    ) -> tuple[Self, Activations]:
        """Learns both, and gives each validation row's activations as if it had been left out."""
        rng = np.random.default_rng(seed)
        rows, first_validated, own_row = _learnt_rows(train, validation, rng)
        spelling = Spelling.of(rows.inputs.texts) if spelling_share else None
        weights = np.zeros((len(rows), train.labels.max() + 2), np.float32)
        head = cls(rows.inputs.vectors, rows.is_oos, spelling, spelling_share, sharpness, weights)

        own_pull = np.zeros((len(rows) + 1, weights.shape[1]), np.float32)
        for expert in experts(rows, rng):
            targets = np.equal.outer(rows.labels[expert.rows], expert.labels).astype(np.float32)
            validated = expert.rows[expert.rows >= first_validated]
            solution, pull = _solve(head._kernel_among(expert.rows), targets, ridge, len(validated))
            weights[np.ix_(expert.rows, expert.labels)] = solution
            own_pull[np.ix_(validated, expert.labels)] = pull

        seen = head._activations(validation.inputs, left_out=own_row)
        return head, replace(seen, outputs=seen.outputs - own_pull[own_row])

    def __call__(self, inputs: Inputs) -> Activations:
        return self._activations(inputs, left_out=np.full(len(inputs), -1))

    def _activations(self, inputs: Inputs, left_out: Ints) -> Activations:
        nearest, outputs = [], []
        step, count = max(1, BLOCK_ELEMENTS // len(self.vectors)), min(NEAREST, len(self.vectors))
        for start in range(0, len(inputs), step):
            block, own = inputs[start : start + step], left_out[start : start + step]
            spelt = self.spelling.cosines(block.texts) if self.spelling else None
            similarity = self._blend(block.vectors @ self.vectors.T, spelt)
            outputs.append(self._kernel(similarity) @ self.weights)
            similarity[:, self.is_oos] = 0
            similarity[own >= 0, own[own >= 0]] = 0
            similarity.partition(-count, axis=1)
            nearest.append(-np.sort(-similarity[:, -count:], axis=1))
        return Activations(np.concatenate(nearest), np.concatenate(outputs))

    def _kernel_among(self, rows: Ints) -> Floats:
        spelt = self.spelling.cosines_among(rows) if self.spelling else None
        vectors = self.vectors[rows]
        return self._kernel(self._blend(vectors @ vectors.T, spelt))

    def _blend(self, meant: Floats, spelt: Floats | None) -> Floats:
        if spelt is not None:  # In place, as these are the largest arrays of a search.
            spelt -= meant
            spelt *= self.spelling_share
            meant += spelt
        return meant

    def _kernel(self, similarity: Floats) -> Floats:
        kernel = similarity - 1
        kernel *= 2 * self.sharpness
        return np.exp(kernel, out=kernel)


def _learnt_rows(train: Rows, validation: Rows, rng: np.random.Generator) -> tuple[Rows, int, Ints]:
    """The rows, where the validation rows begin among them, and each one's place there or -1."""
    # A text that came twice would vouch for itself when it is left out once.
    hashes = digests(validation.inputs.texts)
    _, distinct, twin = np.unique(hashes, return_index=True, return_inverse=True)
    rows = train + validation[distinct]
    is_kept = np.ones(len(rows), dtype=bool)
    labels, sizes = np.unique(rows.labels, return_counts=True)
    for label in labels[sizes > MAX_OWN_ROWS]:
        is_kept[rng.permutation(np.flatnonzero(rows.labels == label))[MAX_OWN_ROWS:]] = False
    places = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    return rows[is_kept], int(is_kept[: len(train)].sum()), places[len(train) :][twin]


def _solve(kernel: Floats, targets: Floats, ridge: float, last: int) -> tuple[Floats, Floats]:
    """The weights, and by how much each of the `last` rows has moved its own outputs.

    With M = kernel + ridge I, row i's output is y - ridge w, and y - w / (M^-1)_ii without that
    row. The last block of M^-1 needs only the last block of M's Cholesky factor.
    """
    kernel[np.diag_indices_from(kernel)] += ridge
    factor = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    weights = cho_solve((factor, True), targets, check_finite=False)
    tail = slice(len(factor) - last, None)
    inverse = solve_triangular(factor[tail, tail], np.eye(last, dtype=np.float32), lower=True)
    return weights, weights[tail] * (1 / np.sum(inverse**2, axis=0) - ridge)[:, None]
