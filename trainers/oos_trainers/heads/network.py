"""The network of Pinhanez and Cavalin: embedding -> ReLU layer -> dropout -> linear layer."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from oos_trainers.arrays import Floats
from oos_trainers.heads.base import Activations, Head
from oos_trainers.heads.descent import Descent, Loss, as_array, as_tensor, shuffled_batches
from oos_trainers.rows import Inputs, Rows


@dataclass(frozen=True)
class Network(Head, kind="network"):
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        hidden = np.maximum(inputs.vectors @ self.hidden_weights.T + self.hidden_bias, 0)
        return Activations(hidden, hidden @ self.output_weights.T + self.output_bias)


class NetworkTrainer:
    """Trains a `Network` some epochs at a time."""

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
        self._module = nn.Sequential(
            nn.Linear(self._vectors.shape[1], hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, outputs),
        )
        self._descent = Descent(self._module, learning_rate)

    def train(self, epochs: int, loss: Loss) -> Network:
        self._descent.run(shuffled_batches(self._vectors, self._labels, epochs), loss)
        return Network(*map(as_array, self._module.parameters()))
