"""Two ways to move class codes toward a better encoding."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import unit_length
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.training.adam import Adam

GRADIENT_STEPS: Final = 5
"""The number of gradient steps in each iteration of the closed-form search."""

SHARPNESS: Final = 3.0
"""The slope of the sigmoid that approximates "this pair of rows is ranked in the wrong order"."""


def push_apart(codes: Floats, class_outputs: Floats, step_size: float) -> Floats:
    """Move each code up the gradient of its mean distance to the classes' mean outputs.

    Pinhanez and Cavalin, algorithm 1. Their pseudo-code's sign would pull the codes together;
    this follows their prose.
    """
    gradients = [unit_length(code - class_outputs).mean(axis=0) for code in codes]
    return np.asarray(np.clip(codes + step_size * np.stack(gradients), -1, 1), dtype=np.float32)


def descend(start: Floats, outputs: LinearOutputs, anchor: float) -> Iterator[Floats]:
    """Minimise a smooth 1 - AUROC of the distance rule, and yield each iteration's codes.

    There are more parameters than validation rows, so `anchor` weights an L2 penalty on the
    distance from `start`.
    """
    length = float(np.linalg.norm(start, axis=1).mean())
    origin = (start / length).astype(np.float32)
    shift = np.zeros_like(origin)
    optimiser = Adam([shift], 0.03 / start.shape[1] ** 0.5)
    has_both_kinds = outputs.is_oos.any() and not outputs.is_oos.all()
    while True:
        for _ in range(GRADIENT_STEPS if has_both_kinds else 0):
            pull_back = 2 * anchor * shift / len(shift)
            optimiser.step([ranking_gradient(origin + shift, outputs) + pull_back])
        yield (origin + shift) * length


def ranking_gradient(codes: Floats, outputs: LinearOutputs) -> Floats:
    """The gradient in `codes` of the mean sigmoid(SHARPNESS (s_in - s_out) / std(s)) over pairs.

    A row's score s is its distance to the nearest code or, where codes add up, minus its length.
    """
    is_oos, differences = outputs.is_oos, outputs.mix.copy()
    if not outputs.adds_codes:
        differences[np.arange(len(is_oos)), outputs.nearest_codes(codes)[1]] -= 1
    offsets, sign = differences @ codes, -1 if outputs.adds_codes else 1
    scores = sign * np.linalg.norm(offsets, axis=1)
    spread = max(float(scores.std()), 1e-9)
    standardised = (scores - scores.mean()) / spread

    gaps = standardised[~is_oos, None] - standardised[is_oos]
    slopes = SHARPNESS / 4 * (1 - np.tanh(SHARPNESS / 2 * gaps) ** 2) / gaps.size
    by_score = np.empty_like(scores)
    by_score[~is_oos], by_score[is_oos] = slopes.sum(axis=1), -slopes.sum(axis=0)
    by_score -= standardised * np.mean(by_score * standardised)  # A score also moves the spread.
    return np.asarray(sign * differences.T @ (by_score[:, None] / spread * unit_length(offsets)))
