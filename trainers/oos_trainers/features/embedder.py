"""The interface of an embedder."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from oos_trainers.core.arrays import Floats
from oos_trainers.features.word_vectors import WordVectors

if TYPE_CHECKING:
    from torch import Tensor, nn

    Trainable: TypeAlias = tuple[nn.Module, Callable[[list[str]], Tensor]]
    """The trainable weights, and a differentiable function that embeds texts with them."""


class Embedder(ABC):
    """A loaded sentence embedder."""

    requirements: ClassVar[tuple[str, ...]]
    """The Python packages that the embedder needs."""

    def __init__(self, source: str, revision: str | None) -> None:
        self.source = source
        self.revision = revision
        """The pinned version of a model from a hub. It is None for a local folder."""

    @abstractmethod
    def __call__(self, texts: list[str]) -> Floats:
        """Return one vector for each text."""

    def count_cut(self, texts: Sequence[str]) -> int:
        """Count the texts that the embedder truncates."""
        return 0

    def whole_words(self) -> list[str]:
        """List the words that the embedder's tokenizer does not split."""
        return []

    def word_vectors(self) -> WordVectors | None:
        """Return the static token embeddings, or None if the embedder has no such table."""
        return None

    def trainable(self) -> "Trainable | None":
        """Return what fine-tuning needs, if it is supported. Training changes this embedder."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write a folder that `open_embedder` opens without a network."""

    @cached_property
    def fingerprint(self) -> str:
        """A cache key that changes whenever the embedder's vectors would."""
        if self.revision:
            return self.revision
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, Path(self.source).rglob("*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
