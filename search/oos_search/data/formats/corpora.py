"""The layouts of data sets and libraries: CLINC150 and fastText."""

import re
from collections.abc import Iterator
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, lone_document
from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_search.data.tables import TABLES
from oos_trainers.core.labels import label_of
from oos_trainers.core.rows import Example, Side

SIDES: Final[dict[str, Side]] = {"train": "train", "val": "validation", "test": "test"}
PREFIX: Final = "__label__"
SNIFFED_BYTES: Final = 20_000
_LABEL: Final = re.compile(rf"(?<!\S){PREFIX}(\S*)")


def read_clinc(files: Bundle) -> Export | None:
    """One object holds every split as a list of [text, label] pairs."""
    top = lone_document(files)
    train = top.value.get("train") if top and isinstance(top.value, dict) else None
    if not (top and isinstance(train, list)) or (train and not isinstance(train[0], list)):
        return None
    return Export({None: _clinc_rows(top)})


def _clinc_rows(top: Node) -> Iterator[Found]:
    sides = {prefix + key: side for key, side in SIDES.items() for prefix in ("", "oos_")}
    for key, side in sides.items():
        for pair in top.each(f"{key}[]") if top.has(key) else ():
            if len(cells := pair.each("[]")) != 2:
                raise pair.error("expected a text and a label")
            yield Example(
                cells[0].text(), None if key.startswith("oos_") else cells[1].text(), side
            )
    yield from top.unread()


def read_fasttext(files: Bundle) -> Export | None:
    """Each line has a text and a word `__label__NAME` for each label."""
    if len(files) != 1:
        return None
    [source] = files.values()
    start = source.content[:SNIFFED_BYTES].decode("utf-8-sig", "replace").splitlines()
    lines = [line for line in start if line.strip() and not line.startswith("#")]
    if source.suffix in TABLES:  # A real table's cells may hold such labels too.
        is_fasttext = bool(lines) and all(
            re.match(rf"{PREFIX}[^\s,;|]+ ", line) for line in lines[:3]
        )
    else:
        is_fasttext = 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines)
    return Export({None: _fasttext_rows(source)}) if is_fasttext else None


def _fasttext_rows(source: Source) -> Iterator[Found]:
    for number, line in source.lines():
        labels, place = set(_LABEL.findall(line)), f"{source}, line {number}"
        # Some well-known sets put a comma between the label and the text.
        text = _LABEL.sub("", line).strip().removeprefix(", ")
        if labels and PREFIX not in text:
            yield Example(text, label_of(name.removesuffix(",") for name in labels))
        elif labels or not line.startswith("#"):
            yield PassedOver(place, f"with no {PREFIX} word of its own", line)
