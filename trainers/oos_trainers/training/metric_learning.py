"""Learns the projection of the nearest-class-mean classifier of Mensink et al. (2013)."""

from collections.abc import Iterator
from typing import Final

import numpy as np
import torch
from torch import nn

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array, as_tensor, gradient_step
from oos_trainers.training.network import shuffled_batches

STARTING_SCALE: Final = 4.0
"""Scales the initial projection, as unit vectors are too close for a softmax over distances."""


def projections(
    rows: Rows, means: Floats, rank: int, learning_rate: float, seed: int
) -> Iterator[Floats]:
    """Yield the projection after each epoch."""
    rng, labels = np.random.default_rng(seed), as_tensor(rows.labels)
    vectors, centres = as_tensor(rows.inputs.vectors), as_tensor(means)
    principal_axes = np.linalg.eigh(np.cov(rows.inputs.vectors.T))[1][:, ::-1].T[:rank]
    metric = nn.Parameter(as_tensor(STARTING_SCALE * principal_axes).contiguous())
    optimiser = torch.optim.Adam([metric], learning_rate, fused=True)
    while True:
        for batch in map(as_tensor, shuffled_batches(len(rows), 1, rng)):
            projected = centres @ metric.T
            logits = vectors[batch] @ metric.T @ projected.T - projected.square().sum(dim=1) / 2
            gradient_step(optimiser, nn.functional.cross_entropy(logits, labels[batch]))
        yield as_array(metric)
