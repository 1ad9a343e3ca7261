"""Kernel ridge regression on embeddings and character n-grams, with out of scope as a class."""

from dataclasses import dataclass
from typing import ClassVar, Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.rows import Inputs
from oos_trainers.features.ngrams import CharacterNgrams
from oos_trainers.heads.base import Activations, Head

NEAREST: Final = 10
BLOCK_ELEMENTS: Final = 2_500_000


@dataclass(frozen=True)
class BlendedRidge(Head, kind="blended-ridge"):
    """outputs(x) = sum over rows r of exp(2 gamma (s(x, r) - 1)) weights[r].

    The similarity s is a weighted mean of two cosines: that of the embeddings and that of the
    character n-grams. The last output stands for out of scope. `hidden` holds s for the nearest
    in-scope rows, nearest first.
    """

    stored_names: ClassVar = {
        "ngrams": "spelling",
        "ngram_share": "spelling_share",
        "gamma": "sharpness",
    }

    vectors: Floats
    is_oos: Mask
    ngrams: CharacterNgrams | None
    ngram_share: float
    gamma: float
    weights: Floats

    def __call__(self, inputs: Inputs) -> Activations:
        return self.activations(inputs, left_out=np.full(len(inputs), -1))

    def activations(self, inputs: Inputs, left_out: Ints) -> Activations:
        nearest, outputs = [], []
        step, count = max(1, BLOCK_ELEMENTS // len(self.vectors)), min(NEAREST, len(self.vectors))
        for start in range(0, len(inputs), step):
            block, own = inputs[start : start + step], left_out[start : start + step]
            ngram_cosines = self.ngrams.cosines(block.texts) if self.ngrams else None
            similarity = self._blend(block.vectors @ self.vectors.T, ngram_cosines)
            outputs.append(self._kernel(similarity) @ self.weights)
            similarity[:, self.is_oos] = 0
            similarity[own >= 0, own[own >= 0]] = 0
            similarity.partition(-count, axis=1)
            nearest.append(-np.sort(-similarity[:, -count:], axis=1))
        return Activations(np.concatenate(nearest), np.concatenate(outputs))

    def kernel_among(self, rows: Ints) -> Floats:
        ngram_cosines = self.ngrams.cosines_among(rows) if self.ngrams else None
        vectors = self.vectors[rows]
        return self._kernel(self._blend(vectors @ vectors.T, ngram_cosines))

    def _blend(self, embedding_cosines: Floats, ngram_cosines: Floats | None) -> Floats:
        if ngram_cosines is not None:  # In place, as these are the largest arrays of a search.
            ngram_cosines -= embedding_cosines
            ngram_cosines *= self.ngram_share
            embedding_cosines += ngram_cosines
        return embedding_cosines

    def _kernel(self, similarity: Floats) -> Floats:
        kernel = similarity - 1
        kernel *= 2 * self.gamma
        return np.exp(kernel, out=kernel)
