"""CSV and TSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final, Literal

from oos_search.data import limits
from oos_search.data.passed_over import PassedOver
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
        table = Table(source, _rows(source, separator, strict=True), delimited=True)
        _check_no_rows_are_swallowed(table, separator)
        return table
    except InputError:
        if separator != "\t":
            raise
        # Many programs write TSV with no quoting at all, so a quote there may be plain text.
        return Table(source, _rows(source, separator, quoting=csv.QUOTE_NONE), delimited=True)


def _check_no_rows_are_swallowed(table: Table, separator: str) -> None:
    """Two stray quotes make one valid cell of all the lines between them.

    Such lines are known by holding a cell, most likely a label, that other lines hold too.
    """
    multiline = [(line, cell) for line, cells in table.rows for cell in cells if "\n" in cell]
    if not multiline:
        return
    known = {cell for _, cells in table.rows for cell in cells if cell and "\n" not in cell}
    for line, cell in multiline:
        parts = [
            [part.strip() for part in each.split(separator)] for each in cell.split("\n") if each
        ]
        lasts = Counter(each[-1] for each in parts if len(each) > 1 and each[-1])
        repeated = known | {last for last, count in lasts.items() if count > 2 and " " not in last}
        rows = sum(len(each) > 1 and not repeated.isdisjoint((each[0], each[-1])) for each in parts)
        is_pair = len(parts) == 2 and re.search(rf"[{separator}][^\s{separator}]+\n", cell)
        place = f"{table.source}, line {line}"
        if rows and 2 * rows >= len(parts):
            raise InputError(
                f"{place}: a quote is out of place, and joins {len(parts)} rows into one cell. "
                'Put the whole text in quotes, and write each quote inside it as "".'
            )
        if rows or is_pair:
            table.passed_over.append(
                PassedOver(place, "as part of one quoted cell, though like rows", cell)
            )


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
    # A joined file's byte order mark would hide an opening quote.
    lines = (
        line[0].removeprefix("\ufeff") for line in re.finditer(r"[^\n]*\n|[^\n]+", source.text)
    )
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
