"""Shortens class names for use in plots."""

from typing import Final
from unicodedata import category

MAX_LENGTH: Final = 30


def shortened(label: str) -> str:
    # XML cannot hold control characters, even escaped.
    label = "".join(" " if category(each) in ("Cc", "Cn") else each for each in label)
    return label if len(label) <= MAX_LENGTH else label[: MAX_LENGTH - 1] + "…"
