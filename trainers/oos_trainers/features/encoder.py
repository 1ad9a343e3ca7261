"""The pretrained encoder that a model's adapters change."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.geometry import unit_length
from oos_trainers.features.archives import unzipped, zipped
from oos_trainers.features.converted import open_converted
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.onnx_embedder import OnnxEmbedder


@dataclass(frozen=True)
class Encoder(Component, kind="encoder"):
    """It is named by its source and revision or, where those would not do, holds its files."""

    source: str = ""
    revision: str | None = None
    prompt: str = ""
    archive: NDArray[np.uint8] | None = None
    """Its folder, as a zip archive."""
    takes_adapter: bool = True
    """If not, the archive has the tuned weights themselves."""

    def __call__(self, texts: list[str], adapter: Floats | None) -> Floats:
        return encoded(self.opened, self.prompt, texts, adapter)

    @cached_property
    def opened(self) -> Embedder:
        if self.archive is None:
            return open_converted(self.source, self.revision, self.takes_adapter)
        return unzipped(self.archive.tobytes(), self._open_folder)

    def _open_folder(self, folder: Path) -> Embedder:
        if OnnxEmbedder.takes(str(folder)):
            return OnnxEmbedder(folder)
        return open_converted(str(folder), None, self.takes_adapter)

    @cached_property
    def exported(self) -> Self:
        """It is cached, so that heads which share an encoder share its archive."""
        return self.holding(self.opened)

    def holding(self, embedder: Embedder) -> Self:
        archive = np.frombuffer(zipped(embedder.export), np.uint8)
        return replace(self, source=self.source if self.revision else "", archive=archive)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the fields, and not the loaded encoder."""
        return vars(replace(self))


def encoded(embedder: Embedder, prompt: str, texts: list[str], adapter: Floats | None) -> Floats:
    """Training and answering both embed through here, so that they read a text alike."""
    texts = [prompt + text for text in texts]
    return unit_length(embedder(texts) if adapter is None else embedder.adapted(texts, adapter))
