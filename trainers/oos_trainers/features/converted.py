"""A sentence-transformers model that runs on ONNX Runtime. It is converted once for each user."""

import logging
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from oos_trainers.core.arrays import Floats
from oos_trainers.errors import first_line
from oos_trainers.features.embedder import Embedder, fingerprint_of
from oos_trainers.features.onnx_embedder import FORMAT, OnnxEmbedder
from oos_trainers.features.word_vectors import WordVectors

if TYPE_CHECKING:
    from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

GPU_TEXTS: Final = 256
"""From this many texts at once, torch on a GPU is worth loading."""

logger = logging.getLogger(__name__)


class ConvertedEmbedder(OnnxEmbedder):
    """It stands for the original, which is loaded only for what ONNX cannot do."""

    requirements = ("onnx", "onnxruntime", "sentence-transformers", "transformers")

    def __init__(self, folder: Path, source: str, revision: str | None) -> None:
        super().__init__(folder)
        self.source, self.revision = source, revision

    def __call__(self, texts: list[str]) -> Floats:
        if len(texts) >= GPU_TEXTS and self._on_gpu:
            return self._on_gpu(texts)
        return super().__call__(texts)

    @cached_property
    def _on_gpu(self) -> Embedder | None:
        if not shutil.which("nvidia-smi"):  # This spares other machines the import of torch.
            return None
        from oos_trainers.core.tensors import device

        return open_original(self.source, self.revision) if device().type == "cuda" else None

    def word_vectors(self) -> WordVectors | None:
        return open_original(self.source, self.revision).word_vectors()

    def save(self, folder: Path) -> None:
        open_original(self.source, self.revision).save(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        """A model from the Hub is pickled as its name and revision, as in a saved model."""
        if self.revision:
            return open_converted, (self.source, self.revision)
        return super().__reduce__()


def open_original(source: str, revision: str | None) -> "SentenceTransformerEmbedder":
    # This import takes seconds, so it waits until it is needed.
    from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

    return SentenceTransformerEmbedder(source, revision)


def open_converted(source: str, revision: str | None) -> Embedder:
    """Open the cached conversion, or make it. If that fails, say so and use torch."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "oos-search"
    folder = root / f"onnx-v{FORMAT}-{fingerprint_of(source, revision)}"
    # A damaged conversion fails with ONNX Runtime's or the tokenizer's own errors.
    with suppress(Exception):
        return ConvertedEmbedder(folder, source, revision)
    original = open_original(source, revision)
    try:
        from oos_trainers.features.onnx_conversion import convert

        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            convert(original, draft)
            with suppress(Exception):  # Another process may have finished first.
                return ConvertedEmbedder(folder, source, revision)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        return ConvertedEmbedder(folder, source, revision)
    except Exception as error:
        logger.warning(
            "%s runs on torch, as it does not convert to ONNX: %s.", source, first_line(error)
        )
        return original
