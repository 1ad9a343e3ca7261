"""The views through which a text is compared with learnt rows."""

from collections.abc import Sequence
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

    def similarities(self, inputs: Inputs) -> Floats:
        """The similarity of each text to each row, shaped (views, texts, rows)."""
        found = self._of_embedders(inputs.vectors, self.vectors)
        found[-3] = self.ngrams.cosines(inputs.cleaned)
        found[-2] = self.words.cosines(inputs.cleaned)
        found[-1] = np.equal.outer(are_negated(inputs.cleaned), self.is_negated)
        return found

    def similarities_between(self, rows: Ints, columns: Ints) -> Floats:
        """The same, for some of its own rows against others."""
        found = self._of_embedders(self.vectors[rows], self.vectors[columns])
        found[-3] = self.ngrams.cosines_between(rows, columns)
        found[-2] = self.words.cosines_between(rows, columns)
        found[-1] = np.equal.outer(self.is_negated[rows], self.is_negated[columns])
        return found

    def _of_embedders(self, vectors: Floats, others: Floats) -> Floats:
        """Their cosines, with room for the three other views."""
        count, start = len(self.widths), 0
        found = np.empty((count + 3, len(vectors), len(others)), np.float32)
        for view, width in enumerate(self.widths):
            own, start = slice(start, start + width), start + width
            # Joining k embedders scaled the unit vectors of each by 1 / sqrt(k).
            np.matmul(count * vectors[:, own], others[:, own].T, out=found[view])
        return found


def blend(similarities: Floats, shares: Sequence[float]) -> Floats:
    """The weighted sum of the views' similarities."""
    total = np.array(shares, np.float32) @ similarities.reshape(len(shares), -1)
    return total.reshape(similarities.shape[1:])
