"""Fitting the head of `fusion`, with leave-one-out outputs in closed form."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.features.ngrams import CharacterNgrams
from oos_trainers.heads.base import Activations
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.training.experts import MAX_OWN_ROWS, experts


def fit_blended_ridge(
    train: Rows,
    validation: Rows,
    *,
    ngram_share: float,
    gamma: float,
    ridge: float,
    seed: int,
) -> tuple[BlendedRidge, Activations]:
    """Learns both, and gives each validation row's activations as if it had been left out."""
    rng = np.random.default_rng(seed)
    rows, first_validated, own_row = _learnt_rows(train, validation, rng)
    ngrams = CharacterNgrams.fit(rows.inputs.texts) if ngram_share else None
    weights = np.zeros((len(rows), train.labels.max() + 2), np.float32)
    head = BlendedRidge(rows.inputs.vectors, rows.is_oos, ngrams, ngram_share, gamma, weights)

    own_pull = np.zeros((len(rows) + 1, weights.shape[1]), np.float32)
    for expert in experts(rows, rng):
        targets = np.equal.outer(rows.labels[expert.rows], expert.labels).astype(np.float32)
        validated = expert.rows[expert.rows >= first_validated]
        solution, pull = _solve(head.kernel_among(expert.rows), targets, ridge, len(validated))
        weights[np.ix_(expert.rows, expert.labels)] = solution
        own_pull[np.ix_(validated, expert.labels)] = pull

    seen = head.activations(validation.inputs, left_out=own_row)
    return head, replace(seen, outputs=seen.outputs - own_pull[own_row])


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
