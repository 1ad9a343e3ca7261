"""Takes the marks of entities and slots out of a text."""

import re
from typing import Final

_ENTITY: Final = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]*\}|\[\s*(?:\{[^{}]*\}[\s,]*)+\])")
_SLOT: Final = re.compile(r"\{([^{}|]*)(?:\|[^{}]*)?\}")


def without_entities(text: str) -> str:
    """`my [dog](animal)` is read as `my dog`."""
    return _ENTITY.sub(r"\1", text)


def without_slots(text: str) -> str:
    """`at {Time}` is read as `at Time`, and `at {noon|Time}` as `at noon`."""
    return _SLOT.sub(r"\1", text)
