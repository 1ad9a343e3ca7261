"""What each row's nearest neighbours say about its label."""

from collections import Counter
from typing import Final

import numpy as np

from oos_trainers.core.rows import Rows

NEIGHBOURS: Final = 5
OVERLAP: Final = 0.15
BLOCK_ELEMENTS: Final = 20_000_000


class NearestNeighbours:
    def __init__(self, rows: Rows) -> None:
        vectors, count = rows.inputs.vectors, min(NEIGHBOURS, len(rows) - 1)
        nearest = []
        for block in np.array_split(np.arange(len(rows)), 1 + len(rows) ** 2 // BLOCK_ELEMENTS):
            closeness = vectors[block] @ vectors.T
            closeness[np.arange(len(block)), block] = -np.inf
            nearest.append(rows.labels[np.argpartition(-closeness, count, axis=1)[:, :count]])
        self._own: list[int] = rows.labels.tolist()
        self._around: list[list[int]] = np.concatenate(nearest).tolist()
        self._sizes = Counter(self._own)

    def overlaps(self) -> list[tuple[int, int, float]]:
        """Pairs of classes that each supply a good share of the other's neighbours, worst first."""
        links = Counter(
            (own, other)
            for own, around in zip(self._own, self._around, strict=True)
            for other in around
        )
        shares = {pair: n / (NEIGHBOURS * self._sizes[pair[0]]) for pair, n in links.items()}
        pairs = [(a, b, min(s, shares.get((b, a), 0))) for (a, b), s in shares.items() if a < b]
        return sorted((pair for pair in pairs if pair[2] >= OVERLAP), key=lambda pair: -pair[2])

    def suspects(self) -> list[tuple[int, int]]:
        """Rows with no neighbour of their own class and nearly all of another, with that one."""
        return [
            (row, other)
            for row, (own, around) in enumerate(zip(self._own, self._around, strict=True))
            if own not in around and self._sizes[own] > NEIGHBOURS
            for other, votes in Counter(around).items()
            if votes >= NEIGHBOURS - 1
        ]
