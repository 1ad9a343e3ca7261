"""A head that joins a tuned encoder's vectors to the frozen ones, and passes them to another."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.encoder import Encoder
from oos_trainers.features.onnx_embedder import OnnxEmbedder
from oos_trainers.heads.base import Activations, Head


@dataclass(frozen=True)
class Tuned(Head, kind="tuned"):
    encoder: Encoder
    adapter: Floats | None
    tuned_share: float
    head: Head

    @property
    def block_rows(self) -> int:
        return self.head.block_rows

    def exported(self) -> Self:
        return replace(self, encoder=self.encoder.exported)

    def opened_beside(self, embedder: Embedder) -> Self:
        """If another commit has had to stand in for the embedder, it does so for the encoder."""
        encoder = self.encoder
        if encoder.source == embedder.source and encoder.revision != embedder.revision:
            encoder = replace(encoder, revision=embedder.revision)
        _ = encoder.opened
        return replace(self, encoder=encoder)

    @property
    def is_light(self) -> bool:
        return isinstance(self.encoder.opened, OnnxEmbedder)

    def __getstate__(self) -> dict[str, Any]:
        """A local folder may not be there when it is unpickled."""
        return vars(self if self.encoder.revision else self.exported())

    def __call__(self, inputs: Inputs) -> Activations:
        tuned = self.encoder(inputs.cleaned, self.adapter)
        return self.head(joined(inputs, tuned, self.tuned_share))


def joined(inputs: Inputs, tuned: Floats, tuned_share: float) -> Inputs:
    both: Floats = np.hstack([(1 - tuned_share) ** 0.5 * inputs.vectors, tuned_share**0.5 * tuned])
    return Inputs(inputs.texts, both, inputs.cleaned)
