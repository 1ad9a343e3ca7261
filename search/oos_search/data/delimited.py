"""CSV and TSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final, Literal

from oos_search.data.source import Source
from oos_search.data.table import Column, Row, Table
from oos_trainers.errors import InputError

SEPARATORS: Final = ",\t;|"
SAMPLE_ROWS: Final = 200


def read_delimited(source: Source, columns: Sequence[Column]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(source.text)))
    separator = max(SEPARATORS, key=lambda separator: _fit(source, separator, columns))
    try:
        return Table(source, list(_rows(source, separator, strict=True)))
    except InputError:
        if separator != "\t":
            raise
        # Many programs write TSV with no quoting at all, so a quote there may be plain text.
        return Table(source, list(_rows(source, separator, quoting=csv.QUOTE_NONE)))


def _fit(source: Source, separator: str, columns: Sequence[Column]) -> tuple[bool, int]:
    """The right separator shows the header or, failing that, cuts most rows alike."""
    table = Table(source, list(islice(_rows(source, separator), SAMPLE_ROWS)))
    widths = Counter(len(row.cells) for row in table.rows if len(row.cells) > 1)
    return table.header(columns) is not None, max(widths.values(), default=0)


def _rows(
    source: Source,
    separator: str,
    *,
    strict: bool = False,
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL,
) -> Iterator[Row]:
    lines = io.StringIO(source.text)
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
