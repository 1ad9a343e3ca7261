"""Any sentence-transformers model, from the Hugging Face Hub or a folder."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Final, SupportsIndex

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from torch import Tensor
from transformers.utils.logging import disable_progress_bar

from oos_trainers.core.arrays import Floats
from oos_trainers.core.retries import retrying
from oos_trainers.core.tensors import as_tensor, device
from oos_trainers.features.adapter import applied
from oos_trainers.features.embedder import (
    MAX_TOKENS,
    PROMPT_END,
    Embedder,
    length_batches,
    whole_words_of,
)
from oos_trainers.features.hub import cached, is_outage, unloadable
from oos_trainers.features.word_vectors import WordVectors

CPU_BATCH_TOKENS: Final = 1024
GPU_BATCH_TOKENS: Final = 8192
MEASURED_CHARACTERS: Final = 2000
"""Only this many characters are tokenised to estimate a text's length for batching."""


class SentenceTransformerEmbedder(Embedder):
    requirements = ("sentence-transformers", "transformers")
    _adapter_lock = threading.Lock()
    """An adapter changes the layers for every thread while it is applied."""

    def __init__(self, source: str, revision: str | None) -> None:
        disable_progress_bar()
        try:
            # Half precision is slow on a CPU, and makes a text's vector depend on its batch.
            self.model = retrying(partial(_load, source, revision), is_outage).float().eval()
        # A damaged model fails in whichever of a dozen libraries meets the damage first.
        except Exception as error:
            raise unloadable(source, error) from error
        super().__init__(source, revision)
        if (self.model.max_seq_length or 0) > MAX_TOKENS and self.model.transformers_model:
            self.model.max_seq_length = MAX_TOKENS
        self.pools_prompt = all(getattr(part, "include_prompt", True) for part in self.model)
        if not self.model.default_prompt_name:  # A default prompt is always applied.
            prompts = {name.casefold(): prompt for name, prompt in self.model.prompts.items()}
            self.task_prompt = prompts.get("classification") or prompts.get("query") or ""

    def __call__(self, texts: list[str]) -> Floats:
        """Batch by token count. `encode` sorts by characters and wastes a third on padding."""
        token_budget = CPU_BATCH_TOKENS if self.model.device.type == "cpu" else GPU_BATCH_TOKENS
        batches = length_batches(self.token_counts(texts) if len(texts) > 1 else [1], token_budget)
        with torch.inference_mode():
            vectors = torch.cat([self.forward([texts[row] for row in rows]) for rows in batches])
        return vectors.float().cpu().numpy()[np.argsort(np.concatenate(batches))]

    @property
    def is_tunable(self) -> bool:
        return self.model.transformers_model is not None

    def adapted(self, texts: list[str], adapter: Floats) -> Floats:
        with self._adapter_lock, applied(as_tensor(adapter), self.model):
            return self(texts)

    def count_cut(self, texts: Sequence[str]) -> int:
        window = self.model.max_seq_length or math.inf
        # A token is at least a byte, so short texts need not be tokenised.
        long = [text for text in texts if len(text.encode()) + 2 > window]
        tokens = self.model.tokenizer(long, verbose=False)["input_ids"] if long else []
        return sum(len(ids) > window for ids in tokens)

    def whole_words(self) -> list[str]:
        return whole_words_of(self.model.tokenizer.get_vocab())

    def word_vectors(self) -> WordVectors | None:
        if (encoder := self.model.transformers_model) is None:
            return None
        table = encoder.get_input_embeddings().state_dict()["weight"].float().cpu().numpy()
        return WordVectors.of(self.model.tokenizer.backend_tokenizer, table)

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A model from the Hub is pickled as its name and revision, as in a saved model."""
        if self.revision:
            return type(self), (self.source, self.revision), {"task_prompt": self.task_prompt}
        return super().__reduce_ex__(protocol)

    def forward(self, texts: list[str]) -> Tensor:
        """Embed one batch, differentiably."""
        model = self.model
        prompt = model.prompts.get(model.default_prompt_name or "")
        start, end, _ = texts[0].partition(PROMPT_END)
        if end and not self.pools_prompt and all(text.startswith(start + end) for text in texts):
            prompt, texts = (prompt or "") + start, [text[len(start + end) :] for text in texts]
        features = model.preprocess(texts, prompt)
        vectors: Tensor = model(batch_to_device(features, model.device))["sentence_embedding"]
        return vectors[:, : model.truncate_dim]

    def token_counts(self, texts: list[str]) -> list[int]:
        if self.model.transformers_model is None:
            return [len(text.split()) for text in texts]
        starts = [text[:MEASURED_CHARACTERS] for text in texts]
        return list(map(len, self.model.tokenizer(starts, truncation=True)["input_ids"]))


def _load(source: str, revision: str | None) -> SentenceTransformer:
    # Load from the cache's folder. Given a name, the Hub's client goes online even when it is
    # told to use local files only.
    if revision and (snapshot := cached(source, revision)):
        with suppress(OSError, ValueError, TypeError):  # A download that was cut short.
            return SentenceTransformer(str(snapshot), local_files_only=True, device=device().type)
    return SentenceTransformer(source, revision=revision, device=device().type)
