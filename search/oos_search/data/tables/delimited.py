"""CSV and TSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import mode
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
    separator = _separator(source, wanted.columns)
    try:
        table = Table(source, _rows(source, separator, strict=True), delimited=True)
        _check_no_rows_are_swallowed(table, separator, wanted.columns)
        return table
    except InputError:
        if separator != "\t":
            raise
        # Many programs write TSV with no quoting at all, so a quote there may be plain text.
        return Table(source, _rows(source, separator, quoting=csv.QUOTE_NONE), delimited=True)


def _check_no_rows_are_swallowed(table: Table, separator: str, columns: Sequence[Column]) -> None:
    """Two stray quotes make one valid cell of all the lines between them.

    Such lines are known by holding the table's own labels. Lines that only look like rows may have
    been pasted into a text, so they get a warning.
    """
    multiline = [
        (row, at) for row in table.rows for at, cell in enumerate(row.cells) if "\n" in cell
    ]
    if not multiline:
        return
    position = _label_position(table, columns)
    labels = {cells[position] for _, cells in table.rows if position < len(cells)} - {""}
    for (line, cells), at in multiline:
        cell, place = cells[at], f"{table.source}, line {line}"
        # The rows that its lines would be with no quotes, apart from the one that has its label.
        rows = [
            [part.strip() for part in each.split(separator)] for each in cell.split("\n") if each
        ]
        rows[0], rows[-1] = cells[:at] + rows[0], rows[-1] + cells[at + 1 :]
        rows = rows[1:] if position < at else rows[:-1]
        fitting = [each for each in rows if len(each) == len(cells) > position != at]
        n_labelled = sum(each[position] in labels for each in fitting)
        # Texts seldom hold tabs, so there lines that are all as wide as the table are rows.
        if rows and (2 * n_labelled > len(rows) or (separator == "\t" and fitting == rows)):
            raise InputError(
                f"{place}: one cell holds lines with the file's own labels, so a quote is probably "
                "out of place. Remove it, or reword those lines."
            )
        like_rows = re.findall(rf"(?m)[{separator}][^\s{separator}]+[{separator}]?$", cell)
        is_label = at == position and len(columns) > 1
        if is_label or n_labelled or 2 * len(like_rows) > len(rows):
            table.passed_over.append(
                PassedOver(place, "as rows, and read as the lines of one quoted text", cell)
            )


def _label_position(table: Table, columns: Sequence[Column]) -> int:
    """With no header, it is the column that has the fewest different values."""
    label = next((each for each in columns if each.role == "label"), Column("label"))
    for column in (label, columns[0]):  # A table with no labels gets its texts' position.
        if header := table.header([column]):
            return column.positions_in(header)[0]
    width = mode(len(cells) for _, cells in table.rows)
    full = [cells for _, cells in table.rows if len(cells) == width]
    return min(reversed(range(width)), key=lambda at: len({cells[at] for cells in full}))


def _separator(source: Source, columns: Sequence[Column]) -> str:
    """The one that reveals the header, and then the one with which most rows agree in width.

    Under a header of one cell, a mark that only some texts hold is part of them.
    """
    samples = {each: Table(source, islice(_rows(source, each), SAMPLE_ROWS)) for each in SEPARATORS}

    def score(separator: str) -> tuple[bool, int]:
        table = samples[separator]
        widths = Counter(len(row.cells) for row in table.rows if len(row.cells) > 1)
        return table.header(columns) is not None, max(widths.values(), default=0)

    best = max(SEPARATORS, key=score)
    header, n_rows = (
        samples[best].header(columns) or samples[best].header(columns[:1]),
        len(samples[best].rows) - 1,
    )
    if header and not header.cells[1:] and 4 * score(best)[1] <= max(3 * n_rows, 4):
        return "\t" if source.suffix == ".tsv" else ","
    return best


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
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quote is out of place ({error}). "
            'Put the whole cell in quotes, and write each quote inside it as "".'
        ) from None
