"""Checks of what Python callers pass in."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any, Final

import numpy as np

from oos_trainers.core.text import well_formed
from oos_trainers.errors import InputError

LISTS: Final = (list, tuple, set, frozenset, np.ndarray)


def checked_texts(texts: Iterable[str]) -> list[str]:
    """Take a list, an array, a Series or any other iterable of strings, and refuse the rest."""
    if isinstance(texts, str | bytes):
        raise TypeError("Give a list of texts, not one text: write [text].")
    # Iterating over a table or a dictionary gives its keys, which would pass for texts.
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise InputError(
            f"The texts must be one-dimensional, and this {type(texts).__name__} is not. "
            'Give one column, such as table["text"].'
        )
    checked = []
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f"The text at position {position} is {text!r:.40}, which is not a string. "
                "Drop the missing texts, or replace them."
            )
        checked.append(well_formed(text))
    return checked


def checked_labels(labels: Iterable[Any]) -> list[Any]:
    """Take strings or numbers, or lists of them, and return them as Python's own types."""
    if isinstance(labels, str | Mapping) or getattr(labels, "ndim", 1) != 1:
        raise InputError(
            'The labels must be one-dimensional. Give one column, such as table["label"].'
        )
    return [
        tuple(_checked_label(each, position) for each in label)
        if isinstance(label, LISTS)
        else _checked_label(label, position)
        for position, label in enumerate(labels)
    ]


def _checked_label(label: Any, position: int) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float) or label != label:  # Only NaN differs from itself.
        raise InputError(
            f"The label at position {position} is {label!r:.40}. Give each text a label or a list "
            "of labels, and oos_label if the text is out of scope."
        )
    return int(label) if isinstance(label, bool) else label


def check_same_length(texts: Sized, labels: Sized) -> None:
    if len(texts) != len(labels):
        raise InputError(
            f"There are {len(texts)} texts and {len(labels)} labels. Give one label for each text."
        )
