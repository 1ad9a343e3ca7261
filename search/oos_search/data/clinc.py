"""CLINC150's JSON: one object that holds every split as a list of [text, label] pairs."""

from typing import Final

from oos_search.data.examples import Example, Side
from oos_search.data.source import Source
from oos_trainers.errors import InputError

SIDES: Final[dict[str, Side]] = {"train": "train", "val": "validation", "test": "test"}


def read_clinc(source: Source) -> list[Example] | None:
    """None if the file is something else."""
    document = source.parse_json(source.text) if source.suffix == ".json" else None
    if not isinstance(document, dict) or "train" not in document:
        return None
    try:
        return [
            Example(text.strip(), None if prefix else label.strip(), side)
            for key, side in SIDES.items()
            for prefix in ("", "oos_")
            for text, label in document.get(prefix + key, [])
        ]
    except (TypeError, ValueError, AttributeError):
        raise InputError(f"{source}: each split must be a list of [text, label] pairs.") from None
