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
    """The weights to train, and the embedding of texts as a function of them."""


class Embedder(ABC):
    """A loaded sentence embedder."""

    requirements: ClassVar[tuple[str, ...]]
    """The distributions that it needs."""

    def __init__(self, source: str, revision: str | None) -> None:
        self.source = source
        self.revision = revision
        """Pins a model from a hub. A folder has none."""

    @abstractmethod
    def __call__(self, texts: list[str]) -> Floats:
        """A vector for each text."""

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts are longer than the embedder reads."""
        return 0

    def word_vectors(self) -> WordVectors | None:
        """The static vectors of its tokens, if it has such a table."""
        return None

    def trainable(self) -> "Trainable | None":
        """Training what this gives changes the embedder."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write a folder that `open_embedder` opens without a network."""

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the vectors would, so that it can key a cache."""
        if self.revision:
            return self.revision
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, Path(self.source).rglob("*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
