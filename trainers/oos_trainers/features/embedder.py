"""The interface of an embedder, and what its implementations share."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.features.word_vectors import WordVectors

MAX_TOKENS: Final = 1024
"""No embedder reads more of a text, since attention takes memory by the square of its length."""
PROMPT_END: Final = "\x1f"
"""It ends a prompt that the embedder leaves out of its pooling. No cleaned text holds it."""
_E5: Final = re.compile(r"(?i)(?:^|[\\/-])e5-(?:small|base|large)(?!.*instruct)[^\\/]*$")
"""These models need a prompt, which only their cards state."""


class Embedder(ABC):
    """A loaded sentence embedder."""

    requirements: ClassVar[tuple[str, ...]]
    """The Python packages that the embedder needs."""

    def __init__(self, source: str, revision: str | None) -> None:
        self.source = source
        self.revision = revision
        """The pinned version of a model from a hub. It is None for a local folder."""
        self.task_prompt = ""
        """What its makers put before a text that is to be classified. `embed` adds it."""
        self.pools_prompt = True

    def with_prompt(self, prompt: str | None = None) -> Self:
        """Set the prompt of a new model: the user's, or else the one that the makers ask for."""
        if prompt is None:
            prompt = self.task_prompt or ("query: " if _E5.search(self.source) else "")
        self.task_prompt = prompt + PROMPT_END if prompt and not self.pools_prompt else prompt
        return self

    @abstractmethod
    def __call__(self, texts: list[str]) -> Floats:
        """Return one vector for each text."""

    @property
    def is_tunable(self) -> bool:
        """Whether it is a transformer that torch can load and train."""
        return False

    def adapted(self, texts: list[str], adapter: Floats) -> Floats:
        """Return the vectors that it gives with a low-rank adapter."""
        raise NotImplementedError(f"{self.source} takes no adapter.")

    def count_cut(self, texts: Sequence[str]) -> int:
        """Count the texts that the embedder truncates."""
        return 0

    def whole_words(self) -> list[str]:
        """List the words that the embedder's tokenizer does not split."""
        return []

    def word_vectors(self) -> WordVectors | None:
        """Return the static token embeddings, or None if the embedder has no such table."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write a folder that `open_embedder` opens without a network."""

    def export(self, folder: Path) -> None:
        """Write such a folder in the form that needs the fewest libraries."""
        self.save(folder)

    @cached_property
    def fingerprint(self) -> str:
        """A cache key that changes whenever the embedder's vectors would."""
        return fingerprint_of(self.source, self.revision)


def whole_words_of(tokens: Collection[str]) -> list[str]:
    # SentencePiece and byte-level tokenizers mark the start of a word, and WordPiece the rest.
    starts = [token[1:] for token in tokens if token.startswith(("▁", "Ġ"))]
    return [word for word in starts or tokens if word.isalpha()]


def fingerprint_of(source: str, revision: str | None) -> str:
    if revision:
        return revision
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, Path(source).rglob("*"))):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def length_batches(sizes: Sequence[int], token_budget: int) -> list[list[int]]:
    """Batches of indices, each of which holds about `token_budget` tokens once it is padded."""
    waiting, batches = np.argsort(sizes, kind="stable").tolist(), []
    while waiting:
        count = max(1, token_budget // max(1, sizes[waiting[-1]]))
        batches.append(waiting[-count:])
        del waiting[-count:]
    return batches
