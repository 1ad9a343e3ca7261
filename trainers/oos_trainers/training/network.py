"""Trains the network of Pinhanez and Cavalin, in the batches that other torch heads use too."""

from collections.abc import Callable, Iterator
from typing import Final, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array, as_tensor, device
from oos_trainers.heads.network import Network

Batch: TypeAlias = tuple[Tensor, Tensor]
"""A module's input, and the class index of each of its rows."""

LossGradient: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""Takes a batch's outputs and class indices, and gives the loss's gradient w.r.t. the outputs."""

LARGEST_BATCH: Final = 256
MASK_OFFSETS: Final = 2**16
"""The number of offsets in the pool of random numbers at which a dropout mask may start."""


def gradient_step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()


def seed_torch(rng: np.random.Generator) -> None:
    """Folds train in turn and share torch's generator, so each seeds it before every step."""
    torch.manual_seed(int(rng.integers(2**31)))


def shuffled_batches(vectors: Tensor, labels: Tensor, epochs: int) -> Iterator[Batch]:
    # With small batches the optimiser step dominates the time, so large data sets get larger ones.
    size = int(np.clip(len(labels) // 64, 64, LARGEST_BATCH))
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(len(labels)), size):
            yield vectors[batch], labels[batch]


def squared_error_toward(codes: Floats) -> LossGradient:
    targets = as_tensor(codes)
    return lambda outputs, labels: (outputs - targets[labels]) * (2 / outputs.numel())


def cross_entropy_gradient(outputs: Tensor, labels: Tensor) -> Tensor:
    return (outputs.softmax(dim=1) - nn.functional.one_hot(labels, outputs.shape[1])) / len(labels)


class NetworkTrainer:
    """Trains a `Network` some epochs at a time.

    At this size, autograd's allocations and dropout's random numbers cost more than the matrix
    products. So backpropagation is written out and reuses its buffers, and each dropout mask is a
    slice of one precomputed pool.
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
        self._rng = np.random.default_rng(seed)
        seed_torch(self._rng)
        self._vectors, self._labels = as_tensor(rows.inputs.vectors), as_tensor(rows.labels)
        layers = nn.Sequential(
            nn.Linear(self._vectors.shape[1], hidden), nn.Linear(hidden, outputs)
        ).to(device())
        self._optimiser = torch.optim.Adam(layers.parameters(), learning_rate, fused=True)
        self._weights = [weight.detach() for weight in layers.parameters()]
        self._gradients = [torch.empty_like(weight) for weight in self._weights]
        for weight, gradient in zip(layers.parameters(), self._gradients, strict=True):
            weight.grad = gradient
        pool = torch.rand(MASK_OFFSETS + LARGEST_BATCH * hidden, device=device())
        self._masks = (pool >= dropout) / (1 - dropout)

    def train(self, epochs: int, loss_gradient: LossGradient) -> Network:
        seed_torch(self._rng)
        for vectors, labels in shuffled_batches(self._vectors, self._labels, epochs):
            self.gradients(vectors, labels, loss_gradient)
            self._optimiser.step()
        return Network(*map(as_array, self._weights))

    def gradients(
        self, vectors: Tensor, labels: Tensor, loss_gradient: LossGradient
    ) -> list[Tensor]:
        first, first_bias, last, last_bias = self._weights
        hidden = torch.addmm(first_bias, vectors, first.T).relu_()
        start = int(torch.randint(MASK_OFFSETS, ()))
        gate = hidden.sign().mul_(self._masks[start : start + hidden.numel()].view_as(hidden))
        hidden *= gate
        output_gradient = loss_gradient(torch.addmm(last_bias, hidden, last.T), labels)
        hidden_gradient = (output_gradient @ last).mul_(gate)

        torch.mm(hidden_gradient.T, vectors, out=self._gradients[0])
        torch.sum(hidden_gradient, dim=0, out=self._gradients[1])
        torch.mm(output_gradient.T, hidden, out=self._gradients[2])
        torch.sum(output_gradient, dim=0, out=self._gradients[3])
        return self._gradients
