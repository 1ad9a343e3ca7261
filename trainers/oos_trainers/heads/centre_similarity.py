"""Centre-based similarity (Fei and Liu, 2016): the features are similarities to class centres."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Inputs
from oos_trainers.core.text import normalise, words
from oos_trainers.heads.base import Activations, Head


@dataclass(frozen=True)
class CentreSimilarity(Head, kind="centre-similarity"):
    """Scores each class with a linear SVM on five similarities to the class's Rocchio centre.

    Each class has its own words, selected by chi-square.
    """

    vocabulary: tuple[str, ...]
    idf: Floats
    chosen: Ints
    """The vocabulary indices of each class's selected words, shaped (classes, words per class)."""
    centres: Floats
    weights: Floats
    bias: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        similarities = np.stack(
            list(self.similarities(word_counts(inputs.cleaned, self.vocabulary))), 1
        )
        outputs = np.sum(similarities * self.weights, axis=2) + self.bias
        return Activations(similarities.reshape(len(inputs), -1), outputs)

    def similarities(self, counts: csr_array) -> Iterator[Floats]:
        for selected, centre in zip(self.chosen, self.centres, strict=True):
            weighted = (counts[:, selected] * self.idf[selected]).tocsr()
            blocks = (
                weighted[at : at + self.block_rows]
                for at in range(0, counts.shape[0], self.block_rows)
            )
            yield np.concatenate([_similarities(unit_length(b.toarray()), centre) for b in blocks])


def _similarities(vectors: Floats, centre: Floats) -> Floats:
    cosine, gaps = vectors @ centre, np.abs(vectors - centre)
    squares = np.sum(vectors**2, axis=1) + 1
    gower, lorentzian = 1 - gaps.mean(axis=1), 1 - np.log1p(gaps).mean(axis=1)
    dice, jaccard = 2 * cosine / squares, cosine / (squares - cosine)
    return np.column_stack([cosine, gower, lorentzian, dice, jaccard])


def word_counts(texts: Sequence[str], vocabulary: Sequence[str]) -> csr_array:
    column = {word: position for position, word in enumerate(vocabulary)}
    cells = Counter(
        (row, column[word])
        for row, text in enumerate(texts)
        for word in words(normalise(text))
        if word in column
    )
    rows, columns = np.array(list(cells), dtype=int).reshape(-1, 2).T
    values = np.array(list(cells.values()), dtype=float)
    return csr_array((values, (rows, columns)), shape=(len(texts), len(vocabulary)))
