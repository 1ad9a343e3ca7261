"""The interface of a head."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.encoder import Encoder

Layer: TypeAlias = Literal["hidden", "outputs"]


@dataclass(frozen=True)
class Activations:
    """The activations of the last hidden layer and the output layer (before any softmax).

    Both arrays have one row for each text.
    """

    hidden: Floats
    outputs: Floats

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        return cls(
            hidden=np.concatenate([block.hidden for block in blocks]),
            outputs=np.concatenate([block.outputs for block in blocks]),
        )

    def __getitem__(self, which: Ints | Mask) -> Self:
        return type(self)(self.hidden[which], self.outputs[which])

    def of(self, layer: Layer) -> Floats:
        return self.hidden if layer == "hidden" else self.outputs

    def by_class(self, layer: Layer, labels: Ints) -> list[Floats]:
        return [self.of(layer)[labels == label] for label in np.unique(labels)]


class Head(Component, ABC):
    """A fitted head."""

    @abstractmethod
    def __call__(self, inputs: Inputs) -> Activations: ...

    @property
    def block_rows(self) -> int:
        """The most rows to give it at once. That bounds its memory, and its detector's."""
        return 2048

    def with_encoder(self, encoder: Encoder) -> Self:
        """The same head, with another form of its tuned encoder, if it has one."""
        return self

    def opened_beside(self, embedder: Embedder) -> Self:
        """The same head, ready to answer in a model whose first embedder has loaded as this."""
        return self

    @property
    def is_light(self) -> bool:
        """Whether its export runs without torch."""
        return True
