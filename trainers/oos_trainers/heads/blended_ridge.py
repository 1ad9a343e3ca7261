"""Kernel ridge regression on a blend of views, with out of scope as one more class."""

from dataclasses import dataclass
from typing import Any, Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs
from oos_trainers.features.views import Views, blend
from oos_trainers.heads.base import Activations, Head

NEAREST: Final = 10
BLOCK_ELEMENTS: Final = 2_500_000


@dataclass(frozen=True)
class Regression(Component, kind="regression"):
    """outputs(x) = sum over rows r of exp(2 gamma (s(x, r) - 1)) weights[r].

    The similarity s is the mean of the views' similarities, weighted by `shares`.
    """

    shares: tuple[float, ...]
    gamma: float
    weights: Floats
    ridge: float | None = None
    """The penalty that it was fitted with. Models saved before format 3 do not have it."""

    def kernel(self, similarity: Floats) -> Floats:
        kernel = similarity - 1
        kernel *= 2 * self.gamma
        return np.exp(kernel, out=kernel)


@dataclass(frozen=True)
class BlendedRidge(Head, kind="blended-ridge"):
    """One or more regressions on the same rows. They share the work of comparing a text with them.

    Each gives one output for each class and a last one for out of scope. In `hidden` it gives its
    similarity to the nearest in-scope rows. The regressions' columns lie side by side.
    """

    views: Views
    is_oos: Mask
    regressions: tuple[Regression, ...]

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> Self:
        if "views" in fields:
            return cls(**fields)
        # Format 2 had one regression, on the joined embeddings and perhaps on n-grams.
        vectors, ngrams, share = fields["vectors"], fields["spelling"], fields["spelling_share"]
        shares = (1 - share, share) if ngrams else (1.0,)
        regression = Regression(shares, fields["sharpness"], fields["weights"])
        views = Views(vectors, (vectors.shape[1],), ngrams, None)
        return cls(views, fields["is_oos"], (regression,))

    def __call__(self, inputs: Inputs) -> Activations:
        step = max(1, BLOCK_ELEMENTS // len(self.is_oos))
        return Activations.concatenate(
            [self._block(inputs[start : start + step]) for start in range(0, len(inputs), step)]
        )

    def _block(self, inputs: Inputs) -> Activations:
        similarities, hidden, outputs = self.views.similarities(inputs), [], []
        for regression in self.regressions:
            similarity = blend(similarities, regression.shares)
            outputs.append(regression.kernel(similarity) @ regression.weights)
            hidden.append(nearest(similarity, passed_over=self.is_oos))
        return Activations(np.hstack(hidden), np.hstack(outputs))


def nearest(similarity: Floats, passed_over: Mask) -> Floats:
    """The largest similarities of each text, largest first, apart from those passed over."""
    kept, count = similarity * ~passed_over, min(NEAREST, similarity.shape[1])
    kept.partition(-count, axis=1)
    return -np.sort(-kept[:, -count:], axis=1)
