"""Two ways to move class codes toward a better encoding."""

from collections.abc import Iterator
from typing import Final

import numpy as np
import torch
from torch import Tensor, nn

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.tensors import as_array, as_tensor
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.training.network import gradient_step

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
    is_oos = outputs.is_oos
    origin, out = as_tensor(start / length), as_tensor(is_oos).bool()
    shift = nn.Parameter(torch.zeros_like(origin))
    optimiser = torch.optim.Adam([shift], lr=0.03 / start.shape[1] ** 0.5)
    has_both_kinds = is_oos.any() and not is_oos.all()
    while True:
        for _ in range(GRADIENT_STEPS if has_both_kinds else 0):
            squared, _ = outputs.nearest_codes(origin + shift)
            drift = shift.square().sum(dim=1).mean()
            ranking = _pairwise_ranking_loss(squared.clamp_min(1e-9).sqrt(), out)
            gradient_step(optimiser, ranking + anchor * drift)
        yield as_array(origin + shift) * length


def _pairwise_ranking_loss(scores: Tensor, is_oos: Tensor) -> Tensor:
    gaps = (scores[~is_oos, None] - scores[None, is_oos]) / scores.std().clamp_min(1e-9)
    return torch.sigmoid(SHARPNESS * gaps).mean()
