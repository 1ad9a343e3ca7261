"""The optimiser and the batches that every torch head shares."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from oos_trainers.core.tensors import device

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""A loss function, which takes a batch's outputs and its class indices."""

Batch: TypeAlias = tuple[Tensor, Tensor]
"""A module's input, and the class index of each of its rows."""

LARGEST_BATCH: Final = 256

cross_entropy: Loss = nn.functional.cross_entropy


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
