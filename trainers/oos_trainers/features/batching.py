"""Groups texts of similar length, so that little work is spent on padding."""

from collections.abc import Sequence

import numpy as np


def length_batches(sizes: Sequence[int], token_budget: int) -> list[list[int]]:
    """Batches of indices, each of which holds about `token_budget` tokens once it is padded."""
    waiting, batches = np.argsort(sizes, kind="stable").tolist(), []
    while waiting:
        count = max(1, token_budget // max(1, sizes[waiting[-1]]))
        batches.append(waiting[-count:])
        del waiting[-count:]
    return batches
