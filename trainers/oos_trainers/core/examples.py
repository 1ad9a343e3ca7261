"""Labelled texts, before they are embedded."""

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
    """The split that the data file assigns the row to, if it assigns one."""


def texts_of(examples: Iterable[Example]) -> list[str]:
    return [example.text for example in examples]


def labels_of(examples: Iterable[Example]) -> list[str | None]:
    return [example.label for example in examples]


def classes_of(examples: Iterable[Example]) -> tuple[str, ...]:
    """Return the distinct classes, sorted so that class indices do not depend on row order."""
    return tuple(sorted({example.label for example in examples if example.label is not None}))
