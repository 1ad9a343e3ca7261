"""Adam (Kingma and Ba 2015), for the small models whose gradients are written out."""

from collections.abc import Sequence
from typing import Any, Final

MOMENTUM: Final = 0.9
SQUARES_MOMENTUM: Final = 0.999
EPSILON: Final = 1e-8


class Adam:
    """Changes NumPy arrays or torch tensors in place. torch's own takes seconds to import."""

    def __init__(self, weights: Sequence[Any], learning_rate: float) -> None:
        self._weights, self._learning_rate, self._steps = weights, learning_rate, 0
        self._sums = [(0 * weight, 0 * weight) for weight in weights]

    def step(self, gradients: Sequence[Any]) -> None:
        self._steps += 1
        # The sums are not divided as they go, which saves two passes over them.
        terms = (1 - MOMENTUM**self._steps) / (1 - MOMENTUM)
        root_terms = ((1 - SQUARES_MOMENTUM**self._steps) / (1 - SQUARES_MOMENTUM)) ** 0.5
        for weight, gradient, sums in zip(self._weights, gradients, self._sums, strict=True):
            total, squares = sums
            total *= MOMENTUM
            total += gradient
            squares *= SQUARES_MOMENTUM
            squares += gradient * gradient
            divisor = squares**0.5
            divisor += EPSILON * root_terms
            divisor *= terms / root_terms / self._learning_rate
            weight -= total / divisor
