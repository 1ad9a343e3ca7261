"""Character n-grams, which capture what an embedder misses: misspellings, names and jargon."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, Self

import numpy as np
from scipy.sparse import csr_array

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.core.text import normalise, words

SIZES: Final = (3, 4, 5)
BUCKETS: Final = 2**18
WINDOW: Final = 4000
"""Only this many characters of a text are read."""
MAX_GRAMS: Final = 300
"""A text keeps only its highest-weighted n-grams, or comparing documents would take minutes."""


@dataclass(frozen=True)
class CharacterNgrams(Component, kind="character-ngrams"):
    """The TF-IDF vectors of some rows, stored as an inverted index from n-grams to rows."""

    idf: Floats
    starts: Ints
    rows: Ints
    weights: Floats
    n_rows: int

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        counted = [_counted_grams(text) for text in texts]
        frequencies = np.bincount(
            np.concatenate([grams for grams, _ in counted]), minlength=BUCKETS
        )
        idf = (1 + np.log((1 + len(texts)) / (1 + frequencies))).astype(np.float32)
        grams, weights = zip(*(_weighted(*each, idf) for each in counted), strict=True)
        starts = np.cumsum([0, *map(len, grams)], dtype=np.int32)
        csr_arrays = np.concatenate(weights), np.concatenate(grams), starts
        index = csr_array(csr_arrays, shape=(len(texts), BUCKETS)).T.tocsr()
        return cls(idf, index.indptr, index.indices, index.data, len(texts))

    def cosines(self, texts: Sequence[str]) -> Floats:
        """The cosine similarity of each text to each indexed row, shaped (texts, rows)."""
        # One at a time, as a product of sparse matrices is slow where its result is dense.
        index = self._index
        weighted = (_weighted(*_counted_grams(text), self.idf) for text in texts)
        return np.stack([weights @ index[grams] for grams, weights in weighted])

    def cosines_between(self, rows: Ints, columns: Ints) -> Floats:
        index = self._index
        return (index[:, rows].T.tocsr() @ index[:, columns]).toarray()

    @property
    def _index(self) -> "csr_array[np.float32]":
        return csr_array((self.weights, self.rows, self.starts), shape=(BUCKETS, self.n_rows))


def _weighted(grams: Ints, counts: Ints, idf: Floats) -> tuple[Ints, Floats]:
    """Return the n-grams and weights of a text's TF-IDF vector, which has unit length."""
    weights = (1 + np.log(counts, dtype=np.float32)) * idf[grams]
    kept = np.argsort(-weights, kind="stable")[:MAX_GRAMS]
    return grams[kept], weights[kept] / np.linalg.norm(weights[kept])


def _counted_grams(text: str) -> tuple[Ints, Ints]:
    grams = [gram for word in words(normalise(text[:WINDOW])) for gram in _grams(word)]
    return np.unique(np.array(grams, dtype=np.int32), return_counts=True)


@lru_cache(maxsize=50_000)
def _grams(word: str) -> tuple[int, ...]:
    """Hash the n-grams of a word into buckets. Saved models depend on this hash."""
    padded = f" {word} "
    pieces = (padded[at : at + size] for size in SIZES for at in range(len(padded) - size + 1))
    return tuple(zlib.crc32(piece.encode()) % BUCKETS for piece in pieces)
