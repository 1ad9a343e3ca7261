"""The closed-form screen: it evaluates thousands of encodings for the cost of training one.

A kernel-ridge head is linear in its targets. If `mix` holds its validation outputs for one-hot
targets, its outputs for any other codes are `mix @ codes`, with no new fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
import torch
from torch import Tensor

from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array, as_tensor
from oos_trainers.encodings.codes import one_hot, random_codes
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.training.problem import Problem

MAX_ROWS_OF_A_KIND: Final = 1000
BATCH_ELEMENTS: Final = 2_000_000


@dataclass(frozen=True)
class ScreenedEncoding:
    """The encoding `random_codes(classes, dimensions, seed)`, with its validation metrics."""

    seed: int
    dimensions: int
    loss: float
    eer: float
    far: float
    auroc: float
    iser: float


def screen(
    problem: Problem, dimensions: Sequence[int], count: int, seed: int
) -> list[ScreenedEncoding]:
    """Evaluate at least `count` random encodings, split evenly among `dimensions`, best first."""
    rng = np.random.default_rng(seed)
    rows = sample(problem.validation, rng)
    mix = as_tensor(screen_head(problem, seed)(rows.inputs).outputs)

    each = -(-count // len(dimensions))
    seeds = rng.choice(2**31, (len(dimensions), each), replace=False)
    batches = min(each, -(-each * mix.numel() // BATCH_ELEMENTS))
    screened = [
        encoding
        for size, its_seeds in zip(dimensions, seeds, strict=True)
        for batch in np.array_split(its_seeds, batches)
        for encoding in _evaluate(problem, rows, mix, size, batch.tolist())
    ]
    return sorted(screened, key=lambda encoding: encoding.loss)


def screen_head(problem: Problem, seed: int) -> KernelRidge:
    return KernelRidge.fit(problem.train, one_hot(problem.n_classes), seed=seed)


def nearest_codes(mix: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
    """For outputs `mix @ codes`, the squared distance to the nearest code, and its class.

    `codes` is (..., classes, N). The result is differentiable in it.
    """
    outputs = mix @ codes
    to_codes = codes.square().sum(-1).unsqueeze(-2) - 2 * outputs @ codes.mT
    nearest, classes = to_codes.min(dim=-1)
    return nearest + outputs.square().sum(-1), classes


def _evaluate(
    problem: Problem, rows: Rows, mix: Tensor, dimensions: int, seeds: list[int]
) -> list[ScreenedEncoding]:
    codes = np.stack([random_codes(problem.n_classes, dimensions, seed) for seed in seeds])
    scores, classes = nearest_codes(mix, as_tensor(codes))
    curve = ErrorCurve(as_array(scores), rows.is_oos)
    mislabelled = torch.ne(classes, as_tensor(rows.labels))
    iser = as_array(mislabelled)[:, ~rows.is_oos].mean(axis=1)
    far = curve.far[np.arange(len(seeds)), problem.objective.point(curve)]
    loss = problem.objective.loss(curve, iser)
    results = np.column_stack([loss, curve.eer(), far, curve.auroc(), iser])
    return [
        ScreenedEncoding(seed, dimensions, *row)
        for seed, row in zip(seeds, results.tolist(), strict=True)
    ]


def sample(rows: Rows, rng: np.random.Generator) -> Rows:
    """Subsample the in-scope and out-of-scope rows, keeping enough to tell encodings apart."""
    kinds = (np.flatnonzero(rows.is_oos), np.flatnonzero(~rows.is_oos))
    return rows[np.concatenate([rng.permutation(kind)[:MAX_ROWS_OF_A_KIND] for kind in kinds])]
