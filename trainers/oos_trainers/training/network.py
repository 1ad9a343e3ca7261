"""Trains the network of Pinhanez and Cavalin, in NumPy or, on a GPU, in torch."""

from collections.abc import Callable, Iterator
from typing import Any, Final, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.gpu import has_gpu
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import Rows
from oos_trainers.heads.network import Network
from oos_trainers.training.adam import Adam

Array: TypeAlias = Any
"""A NumPy array or a torch tensor. The code here uses only what the two have in common."""

LossGradient: TypeAlias = Callable[[Array, Array], Array]
"""Takes a batch's outputs and target codes, and gives the loss's gradient w.r.t. the outputs."""

LARGEST_BATCH: Final = 256
MASK_OFFSETS: Final = 2**16
"""The number of offsets in the pool of random numbers at which a dropout mask may start."""


def shuffled_batches(n_rows: int, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
    # With small batches the optimiser step dominates the time, so large data sets get larger ones.
    size = int(np.clip(n_rows // 64, 64, LARGEST_BATCH))
    for _ in range(epochs):
        yield from np.split(rng.permutation(n_rows), range(size, n_rows, size))


def squared_error_gradient(outputs: Array, targets: Array) -> Array:
    return (outputs - targets) * (2 / len(outputs) / outputs.shape[1])


def cross_entropy_gradient(outputs: Array, targets: Array) -> Array:
    # Each row is shifted by its right class's output, so the sum is at least 1.
    powers = np.e ** (outputs - (outputs * targets).sum(1)[:, None]).clip(max=60)
    return (powers / powers.sum(1)[:, None] - targets) / len(outputs)


class NetworkTrainer:
    """Trains a `Network` some epochs at a time.

    Every search trains one as its baseline, in less time than importing torch would take. So
    backpropagation is written out, and each dropout mask is a slice of one precomputed pool.
    """

    def __init__(
        self,
        rows: Rows,
        *,
        hidden: int,
        outputs: int,
        dropout: float,
        learning_rate: float,
        seed: int,
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._to_device, self._to_host = _movers()

        def initial(inputs: int, *shape: int) -> Array:
            return self._to_device((rng.uniform(-1, 1, shape) / inputs**0.5).astype(np.float32))

        self._vectors, self._labels = self._to_device(rows.inputs.vectors), rows.label_sets
        width = rows.inputs.vectors.shape[1]
        self._weights = [
            *(initial(width, hidden, width), initial(width, hidden)),
            *(initial(hidden, outputs, hidden), initial(hidden, outputs)),
        ]
        self._optimiser = Adam(self._weights, learning_rate)
        is_kept = rng.random(MASK_OFFSETS + LARGEST_BATCH * hidden) >= dropout
        self._masks = self._to_device(is_kept / np.float32(1 - dropout))

    def train(self, epochs: int, codes: Floats, loss_gradient: LossGradient) -> Network:
        """The target of a row with several classes is the mean of their codes."""
        sets, set_of_row = np.unique(self._labels, axis=0, return_inverse=True)
        means = np.mean(codes[sets], axis=1, where=(sets != OOS)[..., None])
        targets = self._to_device(means.astype(np.float32))
        for batch in shuffled_batches(len(self._labels), epochs, self._rng):
            vectors, own_codes = self._vectors[batch], targets[set_of_row[batch]]
            self._optimiser.step(self.gradients(vectors, own_codes, loss_gradient))
        return Network(*map(self._to_host, self._weights))

    def gradients(self, vectors: Array, targets: Array, loss_gradient: LossGradient) -> list[Array]:
        first, first_bias, last, last_bias = self._weights
        hidden = vectors @ first.T + first_bias
        start, size = self._rng.integers(MASK_OFFSETS), len(hidden) * len(first)
        gate = (hidden > 0) * self._masks[start : start + size].reshape(hidden.shape)
        hidden *= gate
        output_gradient = loss_gradient(hidden @ last.T + last_bias, targets)
        hidden_gradient = (output_gradient @ last) * gate
        return [
            *(hidden_gradient.T @ vectors, hidden_gradient.sum(0)),
            *(output_gradient.T @ hidden, output_gradient.sum(0)),
        ]


def _movers() -> tuple[Callable[[Floats], Array], Callable[[Array], Floats]]:
    """The functions that move an array to the device, and a copy of it back."""
    if not has_gpu():
        return np.asarray, np.array
    from oos_trainers.core.tensors import as_array, as_tensor

    return as_tensor, as_array
