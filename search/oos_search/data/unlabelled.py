"""Tells a file of plain lines from one whose labels were not recognised.

Taking the second for the first would train a guard, in silence, where intents were wanted.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Final

from oos_search.data.source import Source
from oos_search.data.tables.delimited import SAMPLE_ROWS, SEPARATORS
from oos_search.data.tables.table import MAX_TITLE_ROWS, USUAL_NAMES

_HEADING: Final = re.compile(r"#+ ?\w.*|\[.*\]")
_COLUMN_NAMES: Final = {name for names in USUAL_NAMES.values() for name in names}
_MARKS: Final = (*(re.escape(each) for each in SEPARATORS), "^[\\w-]+:", "  ")


def are_plain_lines(source: Source) -> bool:
    """Whether it has no header of a table, no headings, and no mark that most lines share."""
    lines = [line for _, line in islice(source.lines(), SAMPLE_ROWS)]
    has_header = any(
        set(re.split(f"[{SEPARATORS}]", line.casefold().replace('"', ""))[1:]) & _COLUMN_NAMES
        for line in lines[:MAX_TITLE_ROWS]
    )
    if (
        has_header
        or "\t" in source.text.strip()
        or sum(bool(_HEADING.fullmatch(line)) for line in lines) > 1
    ):
        return False
    counts = (sum(bool(re.search(mark, line)) for line in lines) for mark in _MARKS)
    return 4 * max(counts) <= 3 * len(lines)


def plain_lines(source: Source) -> Iterator[tuple[int, str]]:
    """A first line such as "question" is a header."""
    lines = source.lines()
    if (first := next(lines))[1].casefold() not in USUAL_NAMES["text"]:
        yield first
    yield from lines
