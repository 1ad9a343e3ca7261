"""CSV and TSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final, Literal

from oos_search.data import limits
from oos_search.data.source import Source
from oos_search.data.tables.table import Column, Row, Table, Wanted
from oos_trainers.errors import InputError

SEPARATORS: Final = "\t;|,"
"""The candidate separators. The first wins a tie, so commas, common in texts, come last."""
SAMPLE_ROWS: Final = 200


def read_delimited(source: Source, wanted: Wanted) -> Table:
    limits.VALUES.check(sum(map(source.text.count, SEPARATORS + "\n")), source)
    csv.field_size_limit(max(csv.field_size_limit(), len(source.text)))
    separator = max(
        SEPARATORS, key=lambda separator: _separator_score(source, separator, wanted.columns)
    )
    try:
        return Table(source, _rows(source, separator, strict=True), delimited=True)
    except InputError:
        if separator != "\t":
            raise
        # Many programs write TSV with no quoting at all, so a quote there may be plain text.
        return Table(source, _rows(source, separator, quoting=csv.QUOTE_NONE), delimited=True)


def _separator_score(source: Source, separator: str, columns: Sequence[Column]) -> tuple[bool, int]:
    """Score a separator by whether it reveals the header, then by how many rows agree in width."""
    table = Table(source, islice(_rows(source, separator), SAMPLE_ROWS))
    widths = Counter(len(row.cells) for row in table.rows if len(row.cells) > 1)
    return table.header(columns) is not None, max(widths.values(), default=0)


def _rows(
    source: Source,
    separator: str,
    *,
    strict: bool = False,
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL,
) -> Iterator[Row]:
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", source.text))
    reader = csv.reader(
        lines, delimiter=separator, strict=strict, quoting=quoting, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            if strict and separator == "\t" and any("\n" in c and "\t" in c for c in cells):
                raise csv.Error("it holds whole rows")
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quote is out of place ({error}). "
            'Put the whole cell in quotes, and write each quote inside it as "".'
        ) from None
