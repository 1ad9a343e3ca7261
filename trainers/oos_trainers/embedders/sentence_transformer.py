"""Any sentence-transformers model, from the Hugging Face Hub or a folder."""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from sentence_transformers import SentenceTransformer
from transformers.utils.logging import disable_progress_bar

from oos_trainers.arrays import Floats
from oos_trainers.embedders.base import Embedder
from oos_trainers.errors import InputError, first_line


class SentenceTransformerEmbedder(Embedder):
    requirements = ("sentence-transformers", "transformers")

    def __init__(self, source: str, revision: str | None = None) -> None:
        disable_progress_bar()
        try:
            if not Path(source).is_dir():
                source, revision = _pinned(source, revision)
            self._model = _load(source, revision)
        # A damaged model fails in whichever of a dozen libraries meets the damage first.
        except Exception as error:
            raise InputError(
                f"Cannot load the embedder {source!r} ({first_line(error)}). Give --embedder a "
                "sentence-transformers name or folder; a name needs the network the first time."
            ) from error
        super().__init__(source, revision)

    def __call__(self, texts: list[str]) -> Floats:
        return np.asarray(self._model.encode(texts, show_progress_bar=False), dtype=np.float32)

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)


def _pinned(name: str, revision: str | None) -> tuple[str, str]:
    """The full name and the commit, so that a saved model outlives changes on the Hub."""
    repository = name if "/" in name else f"sentence-transformers/{name}"
    if revision:
        return repository, revision
    cached = (try_to_load_from_cache(repository, file) for file in ("modules.json", "config.json"))
    path = next((path for path in cached if isinstance(path, str)), None)
    return repository, Path(path or hf_hub_download(repository, "config.json")).parent.name


def _load(source: str, revision: str | None) -> SentenceTransformer:
    # Left to itself the library asks the Hub about every file, even when all are cached.
    try:
        return SentenceTransformer(source, revision=revision, local_files_only=True)
    except (OSError, ValueError):
        return SentenceTransformer(source, revision=revision)
