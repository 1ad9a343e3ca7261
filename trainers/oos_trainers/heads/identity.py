"""A head that passes the embedding through, for detectors that read it directly."""

from dataclasses import dataclass

from oos_trainers.core.rows import Inputs
from oos_trainers.heads.base import Activations, Head


@dataclass(frozen=True)
class Identity(Head, kind="identity"):
    def __call__(self, inputs: Inputs) -> Activations:
        return Activations(inputs.vectors, inputs.vectors)
