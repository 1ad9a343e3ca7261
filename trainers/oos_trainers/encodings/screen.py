"""The closed-form screen: it evaluates thousands of encodings for the cost of training one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
import torch

from oos_trainers.core.tensors import as_array, as_tensor
from oos_trainers.encodings.codes import one_hot, random_codes_for
from oos_trainers.encodings.linear_outputs import LinearOutputs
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
    problem: Problem,
    dimensions: Sequence[int],
    count: int,
    seed: int,
    outputs: LinearOutputs | None = None,
) -> list[ScreenedEncoding]:
    """Evaluate at least `count` random encodings, split evenly among `dimensions`, best first.

    They are judged on `outputs`, by default those of `screen_head` on the validation rows.
    """
    rng = np.random.default_rng(seed)
    outputs = outputs or LinearOutputs.of_head(screen_head(problem, seed), problem.validation)
    outputs = outputs.sample(MAX_ROWS_OF_A_KIND, rng)

    each = -(-count // len(dimensions))
    seeds = rng.choice(2**31, (len(dimensions), each), replace=False)
    batches = min(each, -(-each * outputs.mix.size // BATCH_ELEMENTS))
    screened = [
        encoding
        for size, its_seeds in zip(dimensions, seeds, strict=True)
        for batch in np.array_split(its_seeds, batches)
        for encoding in _evaluate(problem, outputs, size, batch.tolist())
    ]
    return sorted(screened, key=lambda encoding: encoding.loss)


def screen_head(problem: Problem, seed: int) -> KernelRidge:
    return KernelRidge.fit(problem.train, one_hot(problem.n_classes), seed=seed)


def _evaluate(
    problem: Problem, outputs: LinearOutputs, dimensions: int, seeds: list[int]
) -> list[ScreenedEncoding]:
    codes = np.stack([random_codes_for(problem, dimensions, seed) for seed in seeds])
    scores, classes = outputs.nearest_codes(as_tensor(codes))
    curve = ErrorCurve(as_array(scores), outputs.is_oos)
    mislabelled = torch.ne(classes, as_tensor(outputs.labels))
    iser = as_array(mislabelled)[:, ~outputs.is_oos].mean(axis=1)
    far = curve.far[np.arange(len(seeds)), problem.objective.point(curve)]
    loss = problem.objective.loss(curve, iser)
    results = np.column_stack([loss, curve.eer(), far, curve.auroc(), iser])
    return [
        ScreenedEncoding(seed, dimensions, *row)
        for seed, row in zip(seeds, results.tolist(), strict=True)
    ]
