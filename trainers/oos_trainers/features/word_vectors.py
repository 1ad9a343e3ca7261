"""Static word vectors, which the CNN reads in place of a sentence embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Final, Self

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.optional import require_gensim
from oos_trainers.core.text import words
from oos_trainers.errors import InputError, first_line

MAX_WORDS: Final = 200_000
"""At most this many words are read from a file. Such files list the commonest words first."""

WINDOW: Final = 256
"""Only this many tokens of a text are read."""

MEAN_LENGTH: Final = 4.0
"""Every table is scaled to this mean vector norm, so that one learning rate suits them all."""


@dataclass(frozen=True)
class WordVectors(Component, kind="word-vectors"):
    tokenizer: str
    """The tokenizer, serialised as JSON by the `tokenizers` library."""
    table: Floats
    """A row for each token, then a last row of zeros."""

    @classmethod
    def of(cls, tokenizer: Tokenizer, vectors: Floats) -> Self:
        scaled = vectors * (MEAN_LENGTH / np.linalg.norm(vectors, axis=1).mean())
        return cls(tokenizer.to_str(), np.pad(scaled.astype(np.float16), ((0, 1), (0, 0))))

    @classmethod
    def read(cls, path: str) -> Self:
        """Read a word2vec or GloVe file, which may be gzipped. A `.bin` file is read as binary."""
        require_gensim()
        from gensim.models import KeyedVectors  # It takes seconds to import.
        from gensim.utils import open as open_any

        try:
            with open_any(Path(path), "rb") as file:
                has_header = len(file.readline(100).split()) == 2
            binary = ".bin" in Path(path.lower()).suffixes
            found = KeyedVectors.load_word2vec_format(
                Path(path), binary=binary, no_header=not has_header, limit=MAX_WORDS
            )
        except (OSError, ValueError, EOFError, TypeError) as error:
            raise InputError(
                f"Cannot read word vectors from {path} ({first_line(error)}). Give --word-vectors "
                "a GloVe or word2vec file; a binary one must be called .bin."
            ) from error
        unknown = "no such word"  # Unknown words map to the row of zeros.
        tokenizer = Tokenizer(models.WordLevel(found.key_to_index | {unknown: len(found)}, unknown))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        if all(word == word.lower() for word in found.key_to_index):
            tokenizer.normalizer = normalizers.Lowercase()
        return cls.of(tokenizer, found.vectors)

    @property
    def padding(self) -> int:
        return len(self.table) - 1

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        spaced = [" ".join(words(text)[:WINDOW]) for text in texts]
        encoded = _parsed(self.tokenizer).encode_batch_fast(spaced, add_special_tokens=False)
        return [encoding.ids[:WINDOW] for encoding in encoded]


@cache
def _parsed(tokenizer_json: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(tokenizer_json)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
