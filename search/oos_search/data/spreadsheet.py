"""CSV files that a spreadsheet opens and saves without changing any text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Final

from oos_search.data.folders import write_file

_CONVERTED: Final = re.compile(
    r"""(?ixs)
    \s* [-=+@'].*                             # a formula, or what looks like a guarded cell
    | \s* (true|false|\#[\w/]+[!?]?) \s*       # a truth value or an error code
    | (?=.*\d) [\W\d]* ([^\W\d]+ [\W\d]*)?     # digits and at most one word: a number, date or time
    """
)
GUARD: Final = "'"


def guarded(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run or convert."""
    return GUARD + text if _CONVERTED.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith(GUARD) and _CONVERTED.fullmatch(cell[1:]) else cell


def write_table(location: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_file(location, table_bytes(header, rows))


def table_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in row]
        for row in chain([header], rows)
    )
    # Without the byte order mark, Excel does not read the file as UTF-8.
    return text.getvalue().encode("utf-8-sig")
