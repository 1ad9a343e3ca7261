"""A head that concatenates fine-tuned and frozen embeddings, and passes them to another head."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.features.archives import unzipped, zipped
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed, open_embedder
from oos_trainers.heads.base import Activations, Head


@dataclass(frozen=True)
class Tuned(Head, kind="tuned"):
    encoder: NDArray[np.uint8]
    """The fine-tuned encoder's folder, as a zip archive."""
    tuned_share: float
    head: Head

    @classmethod
    def of(cls, encoder: Embedder, tuned_share: float, head: Head) -> Self:
        tuned = cls(np.frombuffer(zipped(encoder.save), np.uint8), tuned_share, head)
        vars(tuned)["_opened"] = encoder  # So that a trial which does not win converts nothing.
        return tuned

    @property
    def block_rows(self) -> int:
        return self.head.block_rows

    def exported(self) -> Self:
        return replace(self, encoder=np.frombuffer(zipped(self._reopened().export), np.uint8))

    def __call__(self, inputs: Inputs) -> Activations:
        return self.head(joined(inputs, self._opened, self.tuned_share))

    @cached_property
    def _opened(self) -> Embedder:
        return self._reopened()

    def _reopened(self) -> Embedder:
        return unzipped(self.encoder.tobytes(), open_embedder)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the archive, and not the loaded encoder."""
        return {name: value for name, value in vars(self).items() if name != "_opened"}


def joined(inputs: Inputs, encoder: Embedder, tuned_share: float) -> Inputs:
    tuned = embed(inputs.cleaned, [encoder]).vectors
    both: Floats = np.hstack([(1 - tuned_share) ** 0.5 * inputs.vectors, tuned_share**0.5 * tuned])
    return Inputs(inputs.texts, both, inputs.cleaned)
