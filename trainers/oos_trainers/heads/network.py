"""Heads of dense layers: one linear map, and the network of Pinhanez and Cavalin."""

from dataclasses import dataclass

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.heads.base import Activations, Head


@dataclass(frozen=True)
class Linear(Head, kind="linear"):
    weights: Floats
    bias: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        return Activations(inputs.vectors, inputs.vectors @ self.weights.T + self.bias)


@dataclass(frozen=True)
class Network(Head, kind="network"):
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        hidden = np.maximum(inputs.vectors @ self.hidden_weights.T + self.hidden_bias, 0)
        return Activations(hidden, hidden @ self.output_weights.T + self.output_bias)
