"""A head that joins a tuned encoder's vectors to the frozen ones, and passes them to another."""

from collections.abc import Iterable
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

    def with_encoder(self, encoder: Encoder) -> Self:
        return replace(self, encoder=encoder)

    def opened_beside(self, embedder: Embedder) -> Self:
        """If another commit has had to stand in for the embedder, it does so for the encoder."""
        encoder = self.encoder
        if encoder.is_first_embedder:
            encoder = encoder.running_on(embedder)
        elif encoder.source == embedder.source and encoder.revision != embedder.revision:
            encoder = replace(encoder, revision=embedder.revision)
        _ = encoder.opened
        return replace(self, encoder=encoder)

    @property
    def is_light(self) -> bool:
        return isinstance(self.encoder.opened, OnnxEmbedder)

    def __getstate__(self) -> dict[str, Any]:
        """A local folder may not be there when it is unpickled."""
        is_named = self.encoder.revision and not self.encoder.is_first_embedder
        return vars(self if is_named else self.with_encoder(self.encoder.exported))

    def __call__(self, inputs: Inputs) -> Activations:
        tuned = self.encoder(inputs.cleaned, self.adapter)
        return self.head(joined(inputs, tuned, self.tuned_share))


def tuned_encoder(heads: Iterable[Head]) -> Encoder | None:
    return next((head.encoder for head in heads if isinstance(head, Tuned)), None)


def joined(inputs: Inputs, tuned: Floats, tuned_share: float) -> Inputs:
    both: Floats = np.hstack([(1 - tuned_share) ** 0.5 * inputs.vectors, tuned_share**0.5 * tuned])
    return Inputs(inputs.texts, both, inputs.cleaned)
