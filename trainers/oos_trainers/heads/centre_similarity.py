"""Centre-based similarity (Fei and Liu, 2016): a text is how much it resembles a class's centre."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np
from scipy.sparse import csr_array

from oos_trainers.arrays import Floats, Ints
from oos_trainers.geometry import unit_length
from oos_trainers.heads.base import Activations, Head
from oos_trainers.heads.svm import one_against_the_rest
from oos_trainers.rows import Inputs, Rows
from oos_trainers.text import normalise, words

ROCCHIO_OWN: Final = 16
ROCCHIO_OTHERS: Final = 4


@dataclass(frozen=True)
class CentreSimilarity(Head, kind="centre-similarity"):
    """For each class: its words by chi-square, a Rocchio centre, five similarities, and an SVM."""

    vocabulary: tuple[str, ...]
    idf: Floats
    chosen: Ints
    """(classes, words a class): positions in the vocabulary."""
    centres: Floats
    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, rows: Rows, *, words_a_class: int, cost: float, seed: int) -> Self:
        from sklearn.feature_selection import chi2  # Predicting does not need it.

        texts = rows.inputs.texts
        vocabulary = tuple(sorted({word for text in texts for word in words(normalise(text))}))
        counts = _counts(texts, vocabulary)
        idf = 1 + np.log((1 + len(texts)) / (1 + np.bincount(counts.indices)))
        # By presence: by counts, one long document would choose its class's words.
        present, chosen, centres = counts.sign(), [], []
        for label in np.unique(rows.labels):
            own = rows.labels == label
            telling = np.argsort(-chi2(present, own)[0], kind="stable")[:words_a_class]
            vectors = unit_length(counts[:, telling].toarray() * idf[telling])
            centre = ROCCHIO_OWN * vectors[own].mean(0) - ROCCHIO_OTHERS * vectors[~own].mean(0)
            chosen.append(telling)
            centres.append(unit_length(centre))
        head = cls(vocabulary, idf, np.stack(chosen), np.stack(centres), np.empty(0), np.empty(0))
        weights, bias = one_against_the_rest(head._similarities(counts), rows.labels, cost, seed)
        return replace(head, weights=weights, bias=bias)

    def __call__(self, inputs: Inputs) -> Activations:
        similarities = np.stack(list(self._similarities(_counts(inputs.texts, self.vocabulary))), 1)
        outputs = np.sum(similarities * self.weights, axis=2) + self.bias
        return Activations(similarities.reshape(len(inputs), -1), outputs)

    def _similarities(self, counts: csr_array) -> Iterator[Floats]:
        for telling, centre in zip(self.chosen, self.centres, strict=True):
            vectors = unit_length(counts[:, telling].toarray() * self.idf[telling])
            cosine, gaps = vectors @ centre, np.abs(vectors - centre)
            squares = np.sum(vectors**2, axis=1) + 1
            gower, lorentzian = 1 - gaps.mean(axis=1), 1 - np.log1p(gaps).mean(axis=1)
            dice, jaccard = 2 * cosine / squares, cosine / (squares - cosine)
            yield np.column_stack([cosine, gower, lorentzian, dice, jaccard])


def _counts(texts: Sequence[str], vocabulary: Sequence[str]) -> csr_array:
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
