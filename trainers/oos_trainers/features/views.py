"""The views through which a text is compared with learnt rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs
from oos_trainers.features.negation import are_negated
from oos_trainers.features.ngrams import Ngrams


@dataclass(frozen=True)
class Views(Component, kind="views"):
    """Some rows, as each embedder sees them, as character and word n-grams, and as negated or not.

    Each view gives a similarity from 0 to 1, and the views always come in that order.
    """

    vectors: Floats
    widths: tuple[int, ...]
    ngrams: Ngrams
    words: Ngrams
    is_negated: Mask

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        widths, texts = inputs.widths or (inputs.vectors.shape[1],), inputs.cleaned
        ngrams = Ngrams.fit(texts), Ngrams.fit(texts, "words")
        return cls(inputs.vectors, widths, *ngrams, are_negated(texts))

    def similarities(self, inputs: Inputs) -> list[Floats]:
        """For each view, the similarity of each text to each row, shaped (texts, rows)."""
        return [
            *self._cosines(inputs.vectors, self.vectors),
            self.ngrams.cosines(inputs.cleaned),
            self.words.cosines(inputs.cleaned),
            _agreement(are_negated(inputs.cleaned), self.is_negated),
        ]

    def similarities_between(self, rows: Ints, columns: Ints) -> list[Floats]:
        """The same, for some of its own rows against others."""
        return [
            *self._cosines(self.vectors[rows], self.vectors[columns]),
            self.ngrams.cosines_between(rows, columns),
            self.words.cosines_between(rows, columns),
            _agreement(self.is_negated[rows], self.is_negated[columns]),
        ]

    def _cosines(self, vectors: Floats, others: Floats) -> Iterator[Floats]:
        ends = np.cumsum(self.widths)
        for start, end in zip(ends - self.widths, ends, strict=True):
            # Joining k embedders scaled the unit vectors of each by 1 / sqrt(k).
            yield (len(ends) * vectors[:, start:end]) @ others[:, start:end].T


def blend(similarities: Sequence[Floats], shares: Sequence[float]) -> Floats:
    """The weighted sum of the views' similarities, as a new array."""
    total = np.zeros_like(similarities[0])
    for similarity, share in zip(similarities, shares, strict=True):
        if share:
            total += share * similarity
    return total


def _agreement(flags: Mask, others: Mask) -> Floats:
    return np.equal.outer(flags, others).astype(np.float32)
