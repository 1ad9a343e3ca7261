"""Finds overlapping classes and likely label errors from each row's nearest neighbours."""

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
            similarity = vectors[block] @ vectors.T
            similarity[np.arange(len(block)), block] = -np.inf
            nearest.append(rows.labels[np.argpartition(-similarity, count, axis=1)[:, :count]])
        self._labels: list[int] = rows.labels.tolist()
        self._neighbour_labels: list[list[int]] = np.concatenate(nearest).tolist()
        self._sizes = Counter(self._labels)

    def overlaps(self) -> list[tuple[int, int, float]]:
        """Find pairs of classes that are often each other's neighbours, largest overlap first."""
        links = Counter(
            (own, other)
            for own, neighbours in zip(self._labels, self._neighbour_labels, strict=True)
            for other in neighbours
        )
        shares = {pair: n / (NEIGHBOURS * self._sizes[pair[0]]) for pair, n in links.items()}
        pairs = [(a, b, min(s, shares.get((b, a), 0))) for (a, b), s in shares.items() if a < b]
        return sorted((pair for pair in pairs if pair[2] >= OVERLAP), key=lambda pair: -pair[2])

    def suspects(self) -> list[tuple[int, int]]:
        """Find rows that are probably mislabelled, each with the class of its neighbours.

        Such a row has no neighbour in its own class, and nearly all of them in one other class.
        """
        return [
            (row, other)
            for row, (own, neighbours) in enumerate(
                zip(self._labels, self._neighbour_labels, strict=True)
            )
            if own not in neighbours and self._sizes[own] > NEIGHBOURS
            for other, votes in Counter(neighbours).items()
            if votes >= NEIGHBOURS - 1
        ]
