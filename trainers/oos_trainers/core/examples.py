"""Labelled texts, as read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

Side: TypeAlias = Literal["train", "validation", "test"]


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: str | None
    """None means out of scope."""
    side: Side | None = None
    """Where the file itself puts the row, if it says."""


def texts_of(examples: Iterable[Example]) -> list[str]:
    return [example.text for example in examples]


def labels_of(examples: Iterable[Example]) -> list[str | None]:
    return [example.label for example in examples]


def classes_of(examples: Iterable[Example]) -> tuple[str, ...]:
    """Sorted, so that the order of the rows never decides which class is which."""
    return tuple(sorted({example.label for example in examples if example.label is not None}))
