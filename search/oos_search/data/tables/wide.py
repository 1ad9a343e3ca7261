"""Workbooks with a sheet for each intent, or a column for each, as one table."""

import re
from collections.abc import Iterable, Mapping
from itertools import dropwhile
from typing import Final

from oos_search.data.passed_over import NOTHING_TO_LEARN, PassedOver
from oos_search.data.source import Source
from oos_search.data.tables.table import Column, Row, Table, is_id
from oos_trainers.core.labels import folded
from oos_trainers.errors import quoted

_NO_INTENT: Final = re.compile(
    r"(?i)(sheet|tabelle|feuil|hoja|blad)? ?\d*|train(ing)?|test|val\w*tion|dev"
)
"""What a program calls a sheet by itself, and what people call their splits."""
_NAME: Final = re.compile(r"(\S+ ){0,4}\S*[^\s.?!]")


def by_sheets(source: Source, sheets: Mapping[str, Table], text: Column) -> Table | None:
    """Each sheet has a text column and no labels, or is one column with no header."""
    with_header = [name for name, table in sheets.items() if table.header([text])]
    names = with_header if with_header[1:] and 2 * len(with_header) > len(sheets) else list(sheets)
    if any(map(_NO_INTENT.fullmatch, names)):
        return None
    rows, passed_over = [], []
    for name in names:
        if sheets[name].header([text, Column("label")]):
            return None
        if name in with_header and (text.chosen or not sheets[name].may_hold_labels([text])):
            found = [(line, cell) for line, (cell,) in sheets[name].select([text])]
            passed_over += sheets[name].passed_over
        elif len({at for _, cells in sheets[name].rows for at, c in enumerate(cells) if c}) == 1:
            found = [(line, max(cells)) for line, cells in sheets[name].rows]
            found = found[folded(found[0][1]) == folded(name) :]  # A title.
        else:
            return None
        rows += [Row(line, [cell, name]) for line, cell in found]
    table = _joined(source, rows, text, "sheet")
    table.passed_over += passed_over + [
        PassedOver(f"{source}, sheet {name}", "as sheets with no header")
        for name in sheets
        if name not in names
    ]
    return table


def by_columns(sheet: Table) -> Table | None:
    """Under a row of names, each column lists texts: they seldom repeat, and are no ids.

    Two full columns may as well be questions and their answers, and are not read.
    """
    rows = list(dropwhile(lambda row: sum(map(bool, row.cells)) < 2, sheet.rows))
    if not rows[1:] or sheet.header([Column("label")]) or sheet.text_and_label():
        return None
    header, *body = rows
    names = dict(enumerate(header.cells))
    columns: dict[int, list[tuple[int, str]]] = {}
    for line, cells in body:
        for at in (at for at, cell in enumerate(cells) if cell):
            columns.setdefault(at, []).append((line, cells[at]))
    texts = [[cell for _, cell in column] for column in columns.values()]
    if (
        not all(_NAME.fullmatch(names.get(at, "")) for at in columns)
        or any(2 * len(set(each)) <= len(each) or all(map(is_id, each)) for each in texts)
        or (len(columns) < 3 and len(set(map(len, texts))) < 2)
    ):
        return None
    found = (Row(line, [cell, names[at]]) for at in sorted(columns) for line, cell in columns[at])
    table = _joined(sheet.source, found, Column("text"), "column")
    table.passed_over += [
        PassedOver(str(sheet.source), NOTHING_TO_LEARN, name)
        for at, name in names.items()
        if name and at not in columns
    ]
    return table


def _joined(source: Source, rows: Iterable[Row], text: Column, part: str) -> Table:
    """The layout is a guess, so the user is told of it."""
    table = Table(source, [Row(0, [text.chosen or "text", "label"]), *rows], unit="row")
    names = dict.fromkeys(cells[1] for _, cells in table.rows[1:])
    table.notes.append(f"{source} is read as a {part} for each intent: {quoted(names)}.")
    return table
