"""fastText's layout: on each line, a text and a word `__label__NAME`."""

import re
from collections.abc import Iterator
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export
from oos_search.data.labels import multi_label
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_search.data.tables import TABLES
from oos_trainers.core.examples import Example

PREFIX: Final = "__label__"
SNIFFED_BYTES: Final = 20_000
_LABEL: Final = re.compile(rf"(?<!\S){PREFIX}(\S*)")


def read_fasttext(files: Bundle) -> Export | None:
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
    return Export({None: _rows(source)}) if is_fasttext else None


def _rows(source: Source) -> Iterator[Found]:
    for number, line in source.lines():
        labels, place = set(_LABEL.findall(line)), f"{source}, line {number}"
        # Some well-known sets put a comma between the label and the text.
        text = _LABEL.sub("", line).strip().removeprefix(", ")
        if len(labels) > 1:
            raise multi_label(place)
        if labels and PREFIX not in text:
            yield Example(text, labels.pop().removesuffix(","))
        elif labels or not line.startswith("#"):
            yield PassedOver(place, f"with no {PREFIX} word of its own", line)
