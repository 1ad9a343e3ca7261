"""Any sentence-transformers model, from the Hugging Face Hub or a folder."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from torch import Tensor, nn
from transformers.utils.logging import disable_progress_bar

from oos_trainers.arrays import Floats
from oos_trainers.embedders.base import Embedder
from oos_trainers.errors import InputError, first_line
from oos_trainers.word_vectors import WordVectors

if TYPE_CHECKING:
    from oos_trainers.embedders.base import Trainable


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

    def count_cut(self, texts: Sequence[str]) -> int:
        window = self._model.max_seq_length or math.inf
        # A token is at least a byte, so short texts need no look.
        long = [text for text in texts if len(text.encode()) + 2 > window]
        tokens = self._model.tokenizer(long, verbose=False)["input_ids"] if long else []
        return sum(len(ids) > window for ids in tokens)

    def word_vectors(self) -> WordVectors | None:
        if (encoder := self._model.transformers_model) is None:
            return None
        table = encoder.get_input_embeddings().state_dict()["weight"].float().cpu().numpy()
        return WordVectors.of(self._model.tokenizer.backend_tokenizer, table)

    def trainable(self) -> "Trainable | None":
        if (encoder := self._model.transformers_model) is None:
            return None

        def forward(texts: list[str]) -> Tensor:
            features = batch_to_device(self._model.preprocess(texts), self._model.device)
            vectors: Tensor = self._model.train()(features)["sentence_embedding"]
            return vectors

        # The token table is half of the weights, and few of its rows occur. The pooler is unused.
        for name, weight in encoder.named_parameters():
            weight.requires_grad_("embed" not in name and "pooler" not in name)
        return nn.ParameterList(w for w in encoder.parameters() if w.requires_grad), forward

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)


def _pinned(name: str, revision: str | None) -> tuple[str, str]:
    """The full name and the commit, so that a saved model outlives changes on the Hub."""
    repository = name if "/" in name else f"sentence-transformers/{name}"
    if revision:
        return repository, revision
    snapshot = _cached(repository, None) or Path(hf_hub_download(repository, "config.json")).parent
    return repository, snapshot.name


def _cached(repository: str, revision: str | None) -> Path | None:
    path = try_to_load_from_cache(repository, "modules.json", revision=revision)
    if path is not None and not isinstance(path, str):  # The cache knows that it has no such file.
        path = try_to_load_from_cache(repository, "config.json", revision=revision)
    return Path(path).parent if isinstance(path, str) else None


def _load(source: str, revision: str | None) -> SentenceTransformer:
    # By its folder in the cache: given a name, the Hub's client goes online even when it is
    # told to use local files only.
    if revision and (snapshot := _cached(source, revision)):
        with suppress(OSError, ValueError, TypeError):  # A download that was cut short.
            return SentenceTransformer(str(snapshot), local_files_only=True)
    return SentenceTransformer(source, revision=revision)
