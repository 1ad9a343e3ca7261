"""Finds the negations in a cleaned text."""

import re
from collections.abc import Sequence
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Mask
from oos_trainers.core.text import words

_NEGATIONS: Final = {
    "English": r"no|not|never|nothing|none|nope|cannot|\w+n['\u2019]t|(?:do|does|did|ca|wo|is)nt",
    "German and Dutch": r"nicht|nichts|kein\w*|nein|nie|niet|geen",
    "French": r"ne|pas|non|jamais|rien",
    "Spanish and Portuguese": r"nunca|nada|não",
    "Russian": "не|нет",
}
_NEGATION: Final = re.compile(rf"\b(?:{'|'.join(_NEGATIONS.values())})\b")
"""Saved models depend on this pattern."""


def negated_words(cleaned: str) -> set[str]:
    """The three words after each negation."""
    return {word for rest in _NEGATION.split(cleaned)[1:] for word in words(rest[:60])[:3]}


def are_negated(cleaned_texts: Sequence[str]) -> Mask:
    """Embedders put "I want it" very close to "I do not want it", so this is a view of its own."""
    return np.array([bool(_NEGATION.search(text)) for text in cleaned_texts], dtype=bool)
