"""The pretrained encoder that a model's adapters change."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Final, Self

import numpy as np
from numpy.typing import NDArray

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.geometry import unit_length
from oos_trainers.features.archives import unzipped, zipped
from oos_trainers.features.converted import open_converted
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.onnx_embedder import OnnxEmbedder

PROBE: Final = "is this the same embedder?"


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
    is_first_embedder: bool = False
    """In an export, the model's first embedder takes the adapters, so its weights are held once."""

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
        source = self.source if self.revision else ""
        return replace(self, source=source, archive=archive, is_first_embedder=False)

    def can_replace(self, embedder: Embedder) -> bool:
        """Whether, with no adapter, it is that embedder."""
        if not (self.takes_adapter and isinstance(self.opened, OnnxEmbedder)):
            return False
        own, other = (unit_length(each([PROBE])) for each in (self.opened, embedder))
        return own.shape == other.shape and np.allclose(own, other, atol=1e-3)

    def running_on(self, embedder: Embedder) -> Self:
        source = self.source if self.revision else ""
        encoder = replace(self, source=source, archive=None, is_first_embedder=True)
        vars(encoder)["opened"] = embedder
        return encoder

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the fields, and not the loaded encoder."""
        return vars(replace(self))


def encoded(embedder: Embedder, prompt: str, texts: list[str], adapter: Floats | None) -> Floats:
    """Training and answering both embed through here, so that they read a text alike."""
    texts = [prompt + text for text in texts]
    return unit_length(embedder(texts) if adapter is None else embedder.adapted(texts, adapter))
