"""CLINC150's JSON: one object that holds every split as a list of [text, label] pairs."""

from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, has_keys, lone_json, shaped
from oos_trainers.core.examples import Example, Side

SIDES: Final[dict[str, Side]] = {"train": "train", "val": "validation", "test": "test"}


def read_clinc(files: Bundle) -> Export | None:
    if not (source := lone_json(files)) or not has_keys(source.json, "train"):
        return None
    examples = (
        Example(text, None if prefix else label, side)
        for key, side in SIDES.items()
        for prefix in ("", "oos_")
        for text, label in shaped(source.json.get(prefix + key, []), list[tuple[str, str]], source)
    )
    return Export({None: examples})
