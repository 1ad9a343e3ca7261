"""CLINC150's JSON: one object that holds every split as a list of [text, label] pairs."""

from collections.abc import Iterator
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, has_keys, lone_json, shaped
from oos_search.data.passed_over import Found
from oos_search.data.source import Source
from oos_trainers.core.examples import Example, Side

SIDES: Final[dict[str, Side]] = {"train": "train", "val": "validation", "test": "test"}


def read_clinc(files: Bundle) -> Export | None:
    if not (source := lone_json(files)) or not has_keys(source.json, "train"):
        return None
    train = source.json["train"]
    if not isinstance(train, list) or (train and not isinstance(train[0], list)):
        return None
    return Export({None: _rows(source)})


def _rows(source: Source) -> Iterator[Found]:
    sides = {prefix + key: side for key, side in SIDES.items() for prefix in ("", "oos_")}
    for key, side in sides.items():
        for text, label in shaped(source.json.get(key, []), list[tuple[str, str]], source):
            yield Example(text, None if key.startswith("oos_") else label, side)
    yield from Record.model_validate(source.json).unread(str(source), harmless=sides)
