"""Character n-grams, which see what an embedder misses: misspellings, names and jargon."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, Self

import numpy as np
from scipy.sparse import csr_array

from oos_trainers.arrays import Floats, Ints
from oos_trainers.parts import Part
from oos_trainers.text import normalise, words

SIZES: Final = (3, 4, 5)
BUCKETS: Final = 2**18
WINDOW: Final = 4000
"""The characters of a text that are read."""
MOST_GRAMS: Final = 300
"""A long text keeps its weightiest, or comparing documents would take minutes."""


@dataclass(frozen=True)
class Spelling(Part, kind="spelling"):
    """The TF-IDF vectors of some rows, as an index from each n-gram to the rows that have it."""

    rarity: Floats
    starts: Ints
    rows: Ints
    weights: Floats
    n_rows: int

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        counted = [_counted_grams(text) for text in texts]
        having = np.bincount(np.concatenate([grams for grams, _ in counted]), minlength=BUCKETS)
        rarity = (1 + np.log((1 + len(texts)) / (1 + having))).astype(np.float32)
        index = _vectors(counted, rarity).T.tocsr()
        return cls(rarity, index.indptr, index.indices, index.data, len(texts))

    def cosines(self, texts: Sequence[str]) -> Floats:
        """(texts, rows)"""
        vectors = _vectors([_counted_grams(text) for text in texts], self.rarity)
        return (vectors @ self._index).toarray()

    def cosines_among(self, rows: Ints) -> Floats:
        some = self._index[:, rows]
        return (some.T.tocsr() @ some).toarray()

    @property
    def _index(self) -> "csr_array[np.float32]":
        return csr_array((self.weights, self.rows, self.starts), shape=(BUCKETS, self.n_rows))


def _vectors(counted: Sequence[tuple[Ints, Ints]], rarity: Floats) -> "csr_array[np.float32]":
    columns, weights = [], []
    for grams, counts in counted:
        weight = (1 + np.log(counts, dtype=np.float32)) * rarity[grams]
        kept = np.argsort(-weight, kind="stable")[:MOST_GRAMS]
        columns.append(grams[kept])
        weights.append(weight[kept] / np.linalg.norm(weight[kept]))
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    parts = np.concatenate(weights), np.concatenate(columns), starts
    return csr_array(parts, shape=(len(counted), BUCKETS))


def _counted_grams(text: str) -> tuple[Ints, Ints]:
    grams = [gram for word in words(normalise(text[:WINDOW])) for gram in _grams(word)]
    return np.unique(np.array(grams, dtype=np.int32), return_counts=True)


@lru_cache(maxsize=50_000)
def _grams(word: str) -> tuple[int, ...]:
    """Saved models depend on this hash."""
    padded = f" {word} "
    pieces = (padded[at : at + size] for size in SIZES for at in range(len(padded) - size + 1))
    return tuple(zlib.crc32(piece.encode()) % BUCKETS for piece in pieces)
