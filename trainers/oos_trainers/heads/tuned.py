"""A head that concatenates fine-tuned and frozen embeddings, and passes them to another head."""

import io
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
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
        archive = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as files:
            encoder.save(Path(folder))
            for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                # Timestamps are left out, so that the same seed gives the same bytes.
                files.writestr(zipfile.ZipInfo(str(path.relative_to(folder))), path.read_bytes())
        return cls(np.frombuffer(archive.getvalue(), np.uint8), tuned_share, head)

    def __call__(self, inputs: Inputs) -> Activations:
        return self.head(joined(inputs, self._opened, self.tuned_share))

    @cached_property
    def _opened(self) -> Embedder:
        with tempfile.TemporaryDirectory() as folder:
            zipfile.ZipFile(io.BytesIO(self.encoder.tobytes())).extractall(folder)
            return open_embedder(folder)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the archive, and not the loaded encoder."""
        return {name: value for name, value in vars(self).items() if name != "_opened"}


def joined(inputs: Inputs, encoder: Embedder, tuned_share: float) -> Inputs:
    tuned = embed(inputs.cleaned, [encoder]).vectors
    both: Floats = np.hstack([(1 - tuned_share) ** 0.5 * inputs.vectors, tuned_share**0.5 * tuned])
    return Inputs(inputs.texts, both, inputs.cleaned)
