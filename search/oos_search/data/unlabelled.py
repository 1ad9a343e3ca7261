"""Tells a file that has no labels from one whose labels were not recognised.

Taking the second for the first would train a guard, in silence, where intents were wanted.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from oos_search.data.source import Source
from oos_search.data.tables.delimited import SAMPLE_ROWS, SEPARATORS
from oos_search.data.tables.table import USUAL_NAMES, Column, Table


def may_hold_labels(table: Table, text: Column) -> bool:
    """Labels repeat. A column of ids, or an empty one, does not."""
    if not (header := table.header([text])):
        return True
    body = [cells for line, cells in table.rows if line > header.line]
    others = set(range(len(header.cells))) - set(text.positions_in(header))
    return any(_repeat([cells[at] for cells in body if cells[at:]]) for at in others)


def are_plain_lines(source: Source) -> bool:
    """Whether no separator is in most of the lines, as it would be between texts and labels."""
    lines = [line for _, line in islice(source.lines(), SAMPLE_ROWS)]
    counts = (sum(mark in line for line in lines) for mark in (*SEPARATORS, ": ", "  "))
    return 4 * max(counts) <= 3 * len(lines)


def plain_lines(source: Source) -> Iterator[tuple[int, str]]:
    """A first line such as "question" is a header."""
    lines = source.lines()
    if (first := next(lines))[1].casefold() not in USUAL_NAMES["text"]:
        yield first
    yield from lines


def _repeat(cells: Sequence[str]) -> bool:
    return any(count > 1 for cell, count in Counter(cells).items() if cell)
