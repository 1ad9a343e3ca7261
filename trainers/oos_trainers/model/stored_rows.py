"""The rows that a model learnt, kept so that it can learn more, and show what is near a text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Self

import numpy as np
from numpy.typing import NDArray

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.core.labels import as_text
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, Inputs, Rows, named
from oos_trainers.model.prediction import Neighbour

NEIGHBOURS: Final = 3
SEPARATOR: Final = b"\xff"
"""No UTF-8 text holds this byte."""


@dataclass(frozen=True)
class StoredRows(Component, kind="stored-rows"):
    utf8: NDArray[np.uint8]
    """The texts as they were typed. An array holds more than the header of a file can."""
    cleaned_utf8: NDArray[np.uint8]
    """The texts as they were embedded."""
    label_sets: Ints
    origins: Ints
    vectors: Floats
    widths: tuple[int, ...]

    @classmethod
    def of(cls, rows: Rows) -> Self:
        inputs = rows.inputs
        texts = packed(inputs.texts), packed(inputs.cleaned)
        return cls(*texts, rows.label_sets, rows.origins, inputs.vectors, inputs.widths)

    @cached_property
    def texts(self) -> list[str]:
        return unpacked(self.utf8)

    def nearest(
        self, vectors: Sequence[Floats], classes: Sequence[str]
    ) -> Iterator[list[Neighbour]]:
        """For each vector, the rows with the largest cosines."""
        count = min(NEIGHBOURS, len(self.label_sets))
        for vector in vectors:
            cosines = self.vectors @ vector
            rows = np.argpartition(-cosines, count - 1)[:count]
            rows = rows[np.argsort(-cosines[rows])]
            yield [
                Neighbour(
                    self.texts[row],
                    as_text(label) if label else None,
                    min(float(cosines[row]), 1.0),
                )
                for row, label in zip(rows, named(self.label_sets[rows], classes), strict=True)
            ]

    def examples(self, classes: Sequence[str]) -> list[Example]:
        columns = zip(
            self.texts, named(self.label_sets, classes), self.origins.tolist(), strict=True
        )
        return [Example(text, label, origin=Origin(origin)) for text, label, origin in columns]

    def rows(self) -> Rows:
        cleaned = unpacked(self.cleaned_utf8)
        inputs = Inputs(self.texts, self.vectors, cleaned, self.widths)
        return Rows(inputs, self.label_sets, self.origins)


def packed(texts: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer(SEPARATOR.join(map(str.encode, texts)), np.uint8)


def unpacked(utf8: NDArray[np.uint8]) -> list[str]:
    return [text.decode() for text in utf8.tobytes().split(SEPARATOR)]
