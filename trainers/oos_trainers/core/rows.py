"""Labelled texts, before and after they are embedded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, Literal, Self, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.labels import means_out_of_scope
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.text import twin_digests

Side: TypeAlias = Literal["train", "validation", "test"]
OOS: Final = -1
"""The class index of an out-of-scope row."""
IN_SCOPE: Final = "in_scope"
"""The one class of a guard that was given no labels."""


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: str | None
    """None means out of scope."""
    side: Side | None = None
    """The split that the data file, or else `split`, assigns the row to."""
    origin: Origin = Origin.DATA
    batch: str = ""
    """For a reviewed row, the review, the file or the `add-class` that it came with."""


def texts_of(examples: Iterable[Example]) -> list[str]:
    return [example.text for example in examples]


def labels_of(examples: Iterable[Example]) -> list[str | None]:
    return [example.label for example in examples]


def keys_of(examples: Iterable[Example]) -> list[int]:
    """What identifies a row across files and versions. Twins have one key."""
    return list(twin_digests(texts_of(examples)).tolist())


def origins_of(examples: Iterable[Example]) -> Ints:
    return np.array([example.origin for example in examples], np.uint8)


def usable(use: Use, examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if example.origin.may(use)]


def with_origin(origin: Origin, examples: Iterable[Example], batch: str = "") -> list[Example]:
    return [Example(row.text, row.label, None, origin, batch) for row in examples]


def classes_of(examples: Iterable[Example]) -> tuple[str, ...]:
    """Return the distinct classes, sorted so that class indices do not depend on row order."""
    return tuple(sorted({example.label for example in examples if example.label is not None}))


@dataclass(frozen=True)
class Inputs:
    """Texts with their sentence embeddings, which have unit length."""

    texts: list[str]
    """The texts as they were typed."""
    vectors: Floats
    cleaned: list[str]
    """The texts as they were embedded. Heads that read text read these."""
    widths: tuple[int, ...] = ()
    """The number of columns of `vectors` that each embedder fills. Empty means one embedder."""

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, which: Ints | Mask | slice) -> Self:
        positions = np.arange(len(self))[which]
        texts, cleaned = ([each[at] for at in positions] for each in (self.texts, self.cleaned))
        return type(self)(texts, self.vectors[which], cleaned, self.widths)

    def blocks(self, size: int) -> Iterator[Self]:
        return (self[start : start + size] for start in range(0, len(self), size))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            [text for part in parts for text in part.texts],
            np.concatenate([part.vectors for part in parts]),
            [text for part in parts for text in part.cleaned],
            parts[0].widths,
        )


@dataclass(frozen=True)
class Rows:
    """Inputs with the class index of each, or `OOS`, and with its origin."""

    inputs: Inputs
    labels: Ints
    origins: Ints = field(default_factory=lambda: np.array([Origin.DATA], np.uint8))
    """A single one stands for every row."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "origins", np.broadcast_to(self.origins, len(self)))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: Ints | Mask | slice) -> Self:
        return type(self)(self.inputs[which], self.labels[which], self.origins[which])

    @property
    def is_oos(self) -> Mask:
        return np.equal(self.labels, OOS)

    def with_known_classes(self, known: Ints) -> Self:
        """Relabel each row by its class's position in the sorted `known`, or else as `OOS`."""
        positions = np.searchsorted(known, self.labels)
        return replace(self, labels=np.where(np.isin(self.labels, known), positions, OOS))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            Inputs.concatenate([self.inputs, other.inputs]),
            np.concatenate([self.labels, other.labels]),
            np.concatenate([self.origins, other.origins]),
        )


def label_among(classes: Sequence[str], label: str | None) -> str | None:
    """To a guard that was given no labels, every intent is its one class."""
    if label is None or len(classes) != 1 or IN_SCOPE not in classes:
        return label
    return None if means_out_of_scope(label, ()) else IN_SCOPE


def labelled_among(classes: Sequence[str], examples: Iterable[Example]) -> list[Example]:
    return [replace(row, label=label_among(classes, row.label)) for row in examples]


def class_indices(labels: Sequence[str | None], classes: Sequence[str]) -> Ints:
    """The index of each label in `classes`. Any other label is `OOS`."""
    labels = [label_among(classes, label) for label in labels]
    index_of: dict[str | None, int] = {name: index for index, name in enumerate(classes)}
    return np.array([index_of.get(label, OOS) for label in labels], dtype=np.int64)
