"""N-grams, which capture what an embedder misses: misspellings, jargon and the order of words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, Literal, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.core.text import checksum, fold, normalise, words

SIZES: Final = (3, 4, 5)
BUCKETS: Final = 2**18
WINDOW: Final = 4000
"""Only this many characters of a text are read."""
MAX_GRAMS: Final = 300
"""A text keeps only its highest-weighted n-grams, or comparing documents would take minutes."""

COMMON_SHARE: Final = 0.02

Unit: TypeAlias = Literal["characters", "folded-characters", "words"]


@dataclass(frozen=True)
class Ngrams(Component, kind="ngrams"):
    """The TF-IDF vectors of some rows, stored as an inverted index from n-grams to rows."""

    unit: Unit
    idf: Floats
    starts: Ints
    rows: Ints
    weights: Floats
    n_rows: int

    @classmethod
    def fit(cls, texts: Sequence[str], unit: Unit = "folded-characters") -> Self:
        counted = [_counted_grams(text, unit) for text in texts]
        frequencies = np.bincount(
            np.concatenate([grams for grams, _ in counted]), minlength=BUCKETS
        )
        idf = (1 + np.log((1 + len(texts)) / (1 + frequencies))).astype(np.float32)
        if unit == "words":  # Small words are common, and they are what this unit is for.
            idf = np.ones_like(idf)
        grams, weights = zip(*(_weighted(*each, idf) for each in counted), strict=True)
        starts = np.cumsum([0, *map(len, grams)], dtype=np.int32)
        csr_arrays = np.concatenate(weights), np.concatenate(grams), starts
        index = csr_array(csr_arrays, shape=(len(texts), BUCKETS)).T.tocsr()
        return cls(unit, idf, index.indptr, index.indices, index.data, len(texts))

    def cosines(self, texts: Sequence[str]) -> Floats:
        """The cosine similarity of each text to each indexed row, shaped (texts, rows)."""
        # One at a time, as a product of sparse matrices is slow where its result is dense.
        weighted = (_weighted(*_counted_grams(text, self.unit), self.idf) for text in texts)
        return np.stack([self._products(grams, weights) for grams, weights in weighted])

    def cosines_between(self, rows: Ints, columns: Ints) -> Floats:
        """Most of the work is in a few common n-grams, which are far quicker as dense columns."""
        index, is_common = self._index, np.diff(self.starts) > COMMON_SHARE * self.n_rows
        common, rare = index[is_common].toarray(), index[~is_common]
        cosines = (rare[:, rows].T.tocsr() @ rare[:, columns]).toarray()
        cosines += common[:, rows].T @ common[:, columns]
        return cosines

    def _products(self, grams: Ints, weights: Floats) -> Floats:
        """SciPy's indexing takes longer to check its arguments than this takes."""
        starts, sizes = self.starts[grams], self.starts[grams + 1] - self.starts[grams]
        entries = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        products = self.weights[entries] * np.repeat(weights, sizes)
        return np.bincount(self.rows[entries], products, self.n_rows).astype(np.float32)

    @property
    def _index(self) -> "csr_array[np.float32]":
        return csr_array((self.weights, self.rows, self.starts), shape=(BUCKETS, self.n_rows))


def _weighted(grams: Ints, counts: Ints, idf: Floats) -> tuple[Ints, Floats]:
    """Return the n-grams and weights of a text's TF-IDF vector, which has unit length."""
    weights = (1 + np.log(counts, dtype=np.float32)) * idf[grams]
    kept = np.argsort(-weights, kind="stable")[:MAX_GRAMS]
    return grams[kept], weights[kept] / np.linalg.norm(weights[kept])


def _counted_grams(text: str, unit: Unit) -> tuple[Ints, Ints]:
    text = normalise(text[:WINDOW])
    found = words(fold(text) if unit == "folded-characters" else text)
    if unit == "words":
        # A pair may skip a word, so that "from my savings" is like "from savings".
        pairs = (pair for gap in (1, 2) for pair in zip(found, found[gap:], strict=False))
        grams = [checksum(gram) % BUCKETS for gram in (*found, *map(" ".join, pairs))]
    else:
        grams = [gram for word in found for gram in _character_grams(word)]
    distinct = sorted(counts := Counter(grams))  # `np.unique` is slower on so few.
    return np.array(distinct, np.int32), np.array([counts[gram] for gram in distinct], np.int64)


@lru_cache(maxsize=50_000)
def _character_grams(word: str) -> tuple[int, ...]:
    """Hash the n-grams of a word into buckets. Saved models depend on this hash."""
    padded = f" {word} "
    pieces = (padded[at : at + size] for size in SIZES for at in range(len(padded) - size + 1))
    return tuple(checksum(piece) % BUCKETS for piece in pieces)
