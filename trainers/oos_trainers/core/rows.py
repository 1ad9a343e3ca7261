"""Labelled texts, before and after they are embedded."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, Literal, Self, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.label_sets import (
    OOS,
    as_sets,
    has_several,
    in_order,
    padded,
    pairs,
    stacked,
    unpadded,
)
from oos_trainers.core.labels import Label, label_of, means_out_of_scope, names_in
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.text import twin_digests

Side: TypeAlias = Literal["train", "validation", "test"]
IN_SCOPE: Final = "in_scope"
"""The one class of a guard that was given no labels."""


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: Label
    side: Side | None = None
    """The split that the data file, or else `split`, assigns the row to."""
    origin: Origin = Origin.DATA
    batch: str = ""
    """For a reviewed row, the review, the file or the `add-class` that it came with."""

    @property
    def classes(self) -> tuple[str, ...]:
        return names_in(self.label)

    def is_among(self, classes: Collection[str]) -> bool:
        """Whether it is in scope for a model of these classes."""
        return any(name in classes for name in self.classes)


def texts_of(examples: Iterable[Example]) -> list[str]:
    return [example.text for example in examples]


def labels_of(examples: Iterable[Example]) -> list[Label]:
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
    return tuple(sorted({name for example in examples for name in example.classes}))


def have_several_labels(examples: Iterable[Example]) -> bool:
    return any(isinstance(example.label, tuple) for example in examples)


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
    """Inputs with the classes of each, and with its origin."""

    inputs: Inputs
    label_sets: Ints
    origins: Ints = field(default_factory=lambda: np.array([Origin.DATA], np.uint8))
    """A single one stands for every row."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "label_sets", as_sets(self.label_sets))
        object.__setattr__(self, "origins", np.broadcast_to(self.origins, len(self)))

    def __len__(self) -> int:
        return len(self.label_sets)

    def __getitem__(self, which: Ints | Mask | slice) -> Self:
        return type(self)(self.inputs[which], self.label_sets[which], self.origins[which])

    @property
    def labels(self) -> Ints:
        """Each row's first class, or `OOS`."""
        return self.label_sets[:, 0]

    @property
    def has_several_labels(self) -> bool:
        return bool(has_several(self.label_sets).any())

    def one_for_each_label(self) -> Self:
        """A row with several labels is repeated, with one of them each time."""
        rows, labels = pairs(self.label_sets)
        return replace(self[rows], label_sets=labels)

    @property
    def is_oos(self) -> Mask:
        return np.equal(self.labels, OOS)

    def with_known_classes(self, known: Ints) -> Self:
        """Number the classes by their positions in the sorted `known`. Rows lose any other."""
        positions, is_known = (
            np.searchsorted(known, self.label_sets),
            np.isin(self.label_sets, known),
        )
        return replace(self, label_sets=in_order(np.where(is_known, positions, OOS)))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            Inputs.concatenate([self.inputs, other.inputs]),
            stacked([self.label_sets, other.label_sets]),
            np.concatenate([self.origins, other.origins]),
        )


def label_among(classes: Sequence[str], label: Label) -> Label:
    """To a guard that was given no labels, every intent is its one class."""
    if label is None or len(classes) != 1 or IN_SCOPE not in classes:
        return label
    return None if all(means_out_of_scope(name, ()) for name in names_in(label)) else IN_SCOPE


def labelled_among(classes: Sequence[str], examples: Iterable[Example]) -> list[Example]:
    return [replace(row, label=label_among(classes, row.label)) for row in examples]


def class_sets(labels: Iterable[Label], classes: Sequence[str]) -> Ints:
    """The indices of each label's names in `classes`. Any other name is dropped."""
    index_of = {name: index for index, name in enumerate(classes)}
    names = (names_in(label_among(classes, label)) for label in labels)
    return padded([{index_of[name] for name in each if name in index_of} for each in names])


def named(label_sets: Ints, classes: Sequence[str]) -> list[Label]:
    return [label_of(classes[index] for index in each) for each in unpadded(label_sets)]
