"""A linear map of the embedding."""

from dataclasses import dataclass

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.heads.base import Activations, Head


@dataclass(frozen=True)
class Linear(Head, kind="linear"):
    weights: Floats
    bias: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        return Activations(inputs.vectors, inputs.vectors @ self.weights.T + self.bias)
