"""The closed-form screen: it evaluates thousands of encodings for the cost of training one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Final, TypeAlias

import numpy as np

from oos_trainers.encodings.codes import random_codes
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.objective import Objective

MAX_ROWS_OF_A_KIND: Final = 500
BATCH_ELEMENTS: Final = 2_000_000
BATCHES_A_PART: Final = 16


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


Part: TypeAlias = tuple[int, list[int]]
"""A number of dimensions, and the seeds to evaluate with it."""
Runner: TypeAlias = Callable[
    [Callable[[Part], list[ScreenedEncoding]], list[Part]], Iterable[list[ScreenedEncoding]]
]


def screen(
    outputs: LinearOutputs,
    objective: Objective,
    dimensions: Sequence[int],
    count: int,
    seed: int,
    run: Runner = map,
) -> list[ScreenedEncoding]:
    """Evaluate at least `count` random encodings, split evenly among `dimensions`, best first.

    `run` maps a function over parts of the work. If it stops early, all sizes have had about equal
    turns.
    """
    rng = np.random.default_rng(seed)
    outputs = outputs.sample(MAX_ROWS_OF_A_KIND, rng)
    each = -(-count // len(dimensions))
    seeds = rng.choice(2**31, (len(dimensions), each), replace=False)
    batch = max(1, BATCH_ELEMENTS // outputs.mix.size)
    parts = [
        (size, its_seeds[start : start + BATCHES_A_PART * batch].tolist())
        for start in range(0, each, BATCHES_A_PART * batch)
        for size, its_seeds in zip(dimensions, seeds, strict=True)
    ]
    judge = _Judge(outputs, objective, batch)
    screened = chain.from_iterable(run(judge, parts))
    return sorted(screened, key=lambda encoding: encoding.loss)


@dataclass(frozen=True)
class _Judge:
    """It holds no rows, so that it is cheap to send to a worker."""

    outputs: LinearOutputs
    objective: Objective
    batch: int

    def __call__(self, part: Part) -> list[ScreenedEncoding]:
        dimensions, seeds = part
        batches = (seeds[start : start + self.batch] for start in range(0, len(seeds), self.batch))
        return [encoding for batch in batches for encoding in self._evaluate(dimensions, batch)]

    def _evaluate(self, dimensions: int, seeds: list[int]) -> list[ScreenedEncoding]:
        outputs = self.outputs
        size = outputs.mix.shape[1], dimensions
        codes = np.stack([random_codes(*size, seed) for seed in seeds])
        scores, classes = outputs.nearest_codes(codes)
        curve = ErrorCurve(scores, outputs.is_oos)
        iser = np.not_equal(classes, outputs.labels)[:, ~outputs.is_oos].mean(axis=1)
        far = curve.far[np.arange(len(seeds)), self.objective.point(curve)]
        loss = self.objective.loss(curve, iser)
        results = np.column_stack([loss, curve.eer(), far, curve.auroc(), iser])
        return [
            ScreenedEncoding(seed, dimensions, *row)
            for seed, row in zip(seeds, results.tolist(), strict=True)
        ]
