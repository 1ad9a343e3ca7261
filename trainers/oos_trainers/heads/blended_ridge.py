"""Kernel ridge regression on a blend of views, with out of scope as one more class."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.rows import Inputs
from oos_trainers.features.views import Views, blend
from oos_trainers.heads.base import Activations, Head

NEAREST: Final = 10
BLOCK_ELEMENTS: Final = 2_500_000


@dataclass(frozen=True)
class BlendedRidge(Head, kind="blended-ridge"):
    """outputs(x) = sum over rows r of exp(2 gamma (s(x, r) - 1)) weights[r].

    The similarity s is the mean of the views' similarities, weighted by `shares`. There is an
    output for each class, and a last one for out of scope. `hidden` holds the similarities of the
    nearest in-scope rows.
    """

    views: Views
    is_oos: Mask
    shares: tuple[float, ...]
    gamma: float
    weights: Floats

    @property
    def block_rows(self) -> int:
        return max(1, BLOCK_ELEMENTS // max(len(self.is_oos), 1000))

    def __call__(self, inputs: Inputs) -> Activations:
        return self.from_similarities(self.views.similarities(inputs))

    def from_similarities(self, similarities: Floats) -> Activations:
        similarity = blend(similarities, self.shares)
        outputs = kernel(similarity, self.gamma) @ self.weights
        return Activations(nearest(similarity, passed_over=self.is_oos), outputs)


def kernel(similarity: Floats, gamma: float) -> Floats:
    values = similarity - 1
    values *= 2 * gamma
    return np.exp(values, out=values)


def nearest(similarity: Floats, passed_over: Mask) -> Floats:
    """The largest similarities of each text, largest first, apart from those passed over."""
    kept, count = similarity * ~passed_over, min(NEAREST, similarity.shape[1])
    kept.partition(-count, axis=1)
    return -np.sort(-kept[:, -count:], axis=1)
