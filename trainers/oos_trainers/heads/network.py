"""The network of Pinhanez and Cavalin: embedding -> ReLU layer -> dropout -> linear layer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from oos_trainers.arrays import Floats
from oos_trainers.heads.base import Activations, Head
from oos_trainers.heads.descent import (
    LARGEST_BATCH,
    Descent,
    as_array,
    as_tensor,
    device,
    shuffled_batches,
)
from oos_trainers.rows import Inputs, Rows

Slope: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""The gradient of a loss by a batch's outputs, given those and its class indices."""

MASK_OFFSETS: Final = 2**16
"""The places in the pool of random numbers at which a dropout mask may start."""


@dataclass(frozen=True)
class Network(Head, kind="network"):
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        hidden = np.maximum(inputs.vectors @ self.hidden_weights.T + self.hidden_bias, 0)
        return Activations(hidden, hidden @ self.output_weights.T + self.output_bias)


def squared_error_toward(codes: Floats) -> Slope:
    targets = as_tensor(codes)
    return lambda outputs, labels: (outputs - targets[labels]) * (2 / outputs.numel())


def cross_entropy_slope(outputs: Tensor, labels: Tensor) -> Tensor:
    return (outputs.softmax(dim=1) - nn.functional.one_hot(labels, outputs.shape[1])) / len(labels)


class NetworkTrainer:
    """Trains a `Network` some epochs at a time.

    At this size autograd's fresh arrays and dropout's random numbers cost more than the products.
    So the gradients are written out, into arrays that stay, and each mask is a window on one pool.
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
        self._descent = Descent(layers, learning_rate)
        self._weights = [weight.detach() for weight in layers.parameters()]
        self._gradients = [torch.empty_like(weight) for weight in self._weights]
        pool = torch.rand(MASK_OFFSETS + LARGEST_BATCH * hidden, device=device())
        self._masks = (pool >= dropout) / (1 - dropout)

    def train(self, epochs: int, slope: Slope) -> Network:
        for vectors, labels in shuffled_batches(self._vectors, self._labels, epochs):
            self._descent.apply(self.gradients(vectors, labels, slope))
        return Network(*map(as_array, self._weights))

    def gradients(self, vectors: Tensor, labels: Tensor, slope: Slope) -> list[Tensor]:
        first, first_bias, last, last_bias = self._weights
        hidden = torch.addmm(first_bias, vectors, first.T).relu_()
        start = int(torch.randint(MASK_OFFSETS, ()))
        gate = hidden.sign().mul_(self._masks[start : start + hidden.numel()].view_as(hidden))
        hidden *= gate
        at_outputs = slope(torch.addmm(last_bias, hidden, last.T), labels)
        at_hidden = (at_outputs @ last).mul_(gate)

        torch.mm(at_hidden.T, vectors, out=self._gradients[0])
        torch.sum(at_hidden, dim=0, out=self._gradients[1])
        torch.mm(at_outputs.T, hidden, out=self._gradients[2])
        torch.sum(at_outputs, dim=0, out=self._gradients[3])
        return self._gradients
