"""Trains the network of Pinhanez and Cavalin, in the batches that other torch heads use too."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array, as_tensor, device
from oos_trainers.heads.network import Network

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""A loss function, which takes a batch's outputs and its class indices."""

Batch: TypeAlias = tuple[Tensor, Tensor]
"""A module's input, and the class index of each of its rows."""

LARGEST_BATCH: Final = 256

cross_entropy: Loss = nn.functional.cross_entropy
LossGradient: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""Takes a batch's outputs and class indices, and gives the loss's gradient w.r.t. the outputs."""
MASK_OFFSETS: Final = 2**16
"""The number of offsets in the pool of random numbers at which a dropout mask may start."""


class Adam:
    """Adam on a module. Its state carries over between calls, so training can go on in steps.

    It calls the function `adam`, because the class `Adam` imports torch's compiler, and that
    takes each worker longer than a whole trial.
    """

    def __init__(self, module: nn.Module, learning_rate: float) -> None:
        self._module, self._learning_rate = module.to(device()), learning_rate
        self._weights: list[Tensor] = list(module.parameters())
        self._means = [torch.zeros_like(weight) for weight in self._weights]
        self._squares = [torch.zeros_like(weight) for weight in self._weights]
        self._counts = [weight.new_zeros(()) for weight in self._weights]

    def run(self, batches: Iterable[Batch], loss: Loss) -> None:
        self._module.train()
        for inputs, labels in batches:
            self.step(loss(self._module(inputs), labels))

    def step(self, loss: Tensor) -> None:
        self.apply([part.contiguous() for part in torch.autograd.grad(loss, self._weights)])

    def apply(self, gradients: list[Tensor]) -> None:
        with torch.no_grad():
            adam(
                self._weights,
                gradients,
                self._means,
                self._squares,
                max_exp_avg_sqs=[],
                state_steps=self._counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self._learning_rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )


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
        torch.manual_seed(seed)
        self._vectors, self._labels = as_tensor(rows.inputs.vectors), as_tensor(rows.labels)
        layers = nn.Sequential(
            nn.Linear(self._vectors.shape[1], hidden), nn.Linear(hidden, outputs)
        )
        self._optimiser = Adam(layers, learning_rate)
        self._weights = [weight.detach() for weight in layers.parameters()]
        self._gradients = [torch.empty_like(weight) for weight in self._weights]
        pool = torch.rand(MASK_OFFSETS + LARGEST_BATCH * hidden, device=device())
        self._masks = (pool >= dropout) / (1 - dropout)

    def train(self, epochs: int, loss_gradient: LossGradient) -> Network:
        for vectors, labels in shuffled_batches(self._vectors, self._labels, epochs):
            self._optimiser.apply(self.gradients(vectors, labels, loss_gradient))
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
