"""Finds the text and label columns of a table, which may have title rows or no header."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import multimode
from typing import Final, NamedTuple

from oos_search.data import limits
from oos_search.data.passed_over import PassedOver
from oos_search.data.source import Source
from oos_trainers.errors import InputError

USUAL_NAMES: Final = {
    "text": ("text", "sentence", "utterance", "query", "example", "question", "phrase"),
    "label": ("label", "intent", "category", "class"),
}
RARER_NAMES: Final = {"text": (), "label": ({"labels", "tag"}, {"intents", "tags", "categories"})}
"""Each set counts only in a header that has none of the earlier names."""
MAX_TITLE_ROWS: Final = 20
UNCOMPUTED: Final = "\0formula"
"""Stands for a spreadsheet formula that was saved without its value."""
NESTED: Final = "\0nested"
"""Stands before the JSON of a list or an object, which may be a label, and is never a text."""
is_id: Final = re.compile(r"[\w:./+-]*\d[\w:./+-]*(?: [\d:.+]+)?").fullmatch


class MissingColumnError(InputError):
    """No row of the table names a column that is wanted."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Column:
    """A column to read, found by the name or number that the user chose, or by a usual name."""

    role: str
    chosen: str | None = None

    @property
    def flag(self) -> str:
        return f"--{self.role}-column"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.chosen,) if self.chosen else USUAL_NAMES[self.role]

    def positions_in(self, row: Row) -> list[int]:
        """Find the cells that name this column. `text` or `label` wins over other usual names."""
        cells = [cell.casefold() for cell in row.cells]
        names = {name.strip().casefold() for name in self.names}
        if self.role in names and self.role in cells:
            names = {self.role}
        elif not self.chosen and names.isdisjoint(cells):
            names = next(
                (each for each in RARER_NAMES[self.role] if each.intersection(cells)), set()
            )
        return [position for position, cell in enumerate(cells) if cell in names]


@dataclass(frozen=True)
class Wanted:
    columns: Sequence[Column]
    sheet: str | None = None


class Table:
    """Rows of trimmed cells. Empty rows are dropped, and title rows may precede the header."""

    def __init__(
        self, source: Source, rows: Iterable[Row], *, delimited: bool = False, unit: str = "line"
    ) -> None:
        """`unit` is what the rows' numbers count. Row 0 holds the names of records' keys."""
        self.source, self._may_split_a_text, self._unit = source, delimited, unit
        self.notes: list[str] = []
        self.rows: list[Row] = []
        self.passed_over: list[PassedOver] = []
        """It is complete once `select` has been read to its end."""
        self.has_nested_columns = False
        """Whether the file has columns of lists or objects, which are not among the cells."""
        self._blank_lines: list[int] = []
        self._empty_lines: list[int] = []
        values = 0
        for line, cells in rows:
            limits.VALUES.check(values := values + len(cells), source)
            if any(trimmed := [cell.removeprefix("\ufeff").strip() for cell in cells]):
                self.rows.append(Row(line, trimmed))
                limits.ROWS.check(len(self.rows) - 1, source)
            # A record with no value is a row, and so is a lone cell that was written as "".
            elif self.rows and (self.rows[0].line == 0 or (delimited and cells == [""])):
                self._blank_lines.append(line)
            else:
                self._empty_lines.append(line)

    def place(self, line: int) -> str:
        return f"{self.source}, {self._unit} {line}"

    def header(self, columns: Sequence[Column]) -> Row | None:
        top = self.rows[: MAX_TITLE_ROWS + 1]
        return next((row for row in top if all(c.positions_in(row) for c in columns)), None)

    def may_hold_labels(self, columns: Sequence[Column]) -> bool:
        """Whether another column holds more than ids or times, which have digits and differ."""
        if self.has_nested_columns or not (header := self.header(columns)):
            return True
        body = [cells for line, cells in self.rows if line > header.line and cells != header.cells]
        known = {at for column in columns for at in column.positions_in(header)}
        others = (
            [cells[at] for cells in body if any(cells[at : at + 1])]
            for at in set(range(len(header.cells))) - known
        )
        return any(len(set(cells)) < len(cells) or not all(map(is_id, cells)) for cells in others)

    def move_header_to_top(self, columns: Sequence[Column]) -> None:
        """Undo a sort that took the header in among the rows. Titles, which lack a cell, stay."""
        if header := next((r for r in self.rows if all(c.positions_in(r) for c in columns)), None):
            self.rows.remove(header)
            wanted = [column.positions_in(header)[0] for column in columns]
            width = sum(map(bool, header.cells))
            is_row = [
                all(any(cells[at : at + 1]) for at in wanted)
                or 2 * sum(map(bool, cells)) > width
                or line > header.line
                for line, cells in self.rows
            ]
            self.rows.insert([*is_row, True].index(True), header)

    def cells_of(self, column: Column) -> list[str]:
        """The column's cell in every data row, blank or not, so that answers line up with rows."""
        rows = [(line, cell) for line, (cell,) in self.select([column], with_blanks=True)]
        header = self.header([column])
        blanks = [(line, "") for line in self._blank_lines if header and line > header.line]
        self.passed_over += [
            PassedOver(self.place(line), "as an empty row, which gets no answer")
            for line in self._empty_lines
            if rows and rows[0][0] < line < rows[-1][0]
        ]
        return [cell for _, cell in sorted(rows + blanks)]

    def select(self, columns: Sequence[Column], with_blanks: bool = False) -> Iterator[Row]:
        """Yield the data rows, each with only the cells of `columns`."""
        if not self.rows:
            raise InputError(f"{self.source} has only empty rows. Give it a row for each text.")
        if header := self.header(columns):
            positions = [self._position(column, header) for column in columns]
            start = self.rows.index(header)
            body = self.rows[start + 1 :]
            self._note_rows_above(self.rows[:start], body, positions[-1])
        else:
            self._drop_title()
            positions = self._positions_without_header(columns)
            # The user may choose columns by number even though the table has a header.
            has_header = positions[0] in Column("text").positions_in(self.rows[0])
            body = self.rows[1:] if has_header or self.rows[0].line == 0 else self.rows
        width = len((header or self.rows[0]).cells)
        widest = max(width, min(multimode(len(cells) for _, cells in body), default=0))
        names = {name.casefold() for column in columns for name in column.names}
        for row in body:
            line, cells = row
            # Files that were joined repeat their header, perhaps with the columns in another order.
            if (
                header
                and not names.isdisjoint(map(str.casefold, cells))
                and _is_header(row, header, columns)
            ):
                positions, width = [self._position(column, row) for column in columns], len(cells)
                widest = max(widest, width)
                continue
            # If the last column is unused and empty, a text that was split at a separator shows
            # only as one extra empty cell.
            is_shifted = len(cells) > widest and width > max(positions) + 1
            if self._may_split_a_text and (is_shifted or any(cells[width:])):
                raise InputError(
                    f"{self.place(line)}: {len(cells)} cells, where the table has {width}. "
                    "Put quotes around a text that holds the separator."
                )
            selected = [cells[at] if at < len(cells) else "" for at in positions]
            if UNCOMPUTED in selected:
                raise InputError(
                    f"{self.place(line)}: a formula has no stored value. "
                    "Open the file in a spreadsheet, and save it again."
                )
            for column, cell in zip(columns, selected, strict=True):
                if cell.startswith(NESTED) and column.role != "label":
                    raise InputError(
                        f"{self.place(line)}: {column.chosen or column.role!r} holds a list or an "
                        "object, and not a text. Give a row for each text, or name a key inside "
                        "an object, as in --text-column data.text."
                    )
            if any(selected) or with_blanks:
                yield Row(line, [cell.removeprefix(NESTED) for cell in selected])
            else:
                self._pass_over(row, "with nothing in the columns that are read")

    def _pass_over(self, row: Row, reason: str) -> None:
        content = " ".join(filter(None, row.cells))
        if header := self.rows[0].line == 0 and self.rows[0]:  # Records: their keys tell more.
            content = " ".join(
                key for key, cell in zip(header.cells, row.cells, strict=True) if cell
            )
        self.passed_over.append(PassedOver(self.place(row.line), reason, content))

    def _note_rows_above(self, above: list[Row], body: list[Row], label_position: int) -> None:
        """A line above the header is a title, unless it has one of the table's labels."""
        labels = {cells[label_position] for _, cells in body if label_position < len(cells)} - {""}
        for row in above:
            if labels.intersection(row.cells[label_position : label_position + 1]):
                self._pass_over(row, "above the header")

    def _drop_title(self) -> None:
        """With no header, a title cannot be told from a first row that has lost its label."""
        is_title = [sum(map(bool, cells)) < 2 for _, cells in self.rows[: MAX_TITLE_ROWS + 1]]
        if not all(is_title):
            for row in self.rows[: is_title.index(False)]:
                self._pass_over(row, "as a title")
            del self.rows[: is_title.index(False)]

    def _position(self, column: Column, header: Row) -> int:
        first, *others = column.positions_in(header)
        if others:
            names = " and ".join(repr(header.cells[at]) for at in (first, *others))
            raise InputError(
                f"{self.source}: {names} could each be the {column.role} column. "
                f"Rename one, or choose with {column.flag}."
            )
        return first

    def _positions_without_header(self, columns: Sequence[Column]) -> list[int]:
        numbers = [int(c.chosen) for c in columns if c.chosen and c.chosen.isdecimal()]
        if len(numbers) == len(columns) and all(0 < n <= len(self.rows[0].cells) for n in numbers):
            return [number - 1 for number in numbers]
        if (
            not any(column.chosen for column in columns)
            and self.rows[0].line
            and (guessed := self.text_and_label())
        ):
            return guessed[: len(columns)]
        raise self._missing(columns)

    def text_and_label(self) -> list[int] | None:
        """Guess the text and label positions in a table of two columns with no header.

        The label column has fewer distinct values. Its first value must occur again, which shows
        that the first row is data.
        """
        if not self.rows or any(len(cells) < 2 or any(cells[2:]) for _, cells in self.rows):
            return None
        both = [[cells[at] for _, cells in self.rows] for at in (0, 1)]
        label, text = sorted((0, 1), key=lambda at: len(set(both[at])))
        repeats = len(set(both[label])) < len(set(both[text])) and both[label][0] in both[label][1:]
        return [text, label] if repeats and both[label][0] else None

    def _missing(self, columns: Sequence[Column]) -> MissingColumnError:
        def header_score(row: Row) -> tuple[int, int]:
            return sum(bool(c.positions_in(row)) for c in columns), sum(map(bool, row.cells))

        header = max(
            self.rows[: 1 if self.rows[0].line == 0 else MAX_TITLE_ROWS + 1], key=header_score
        )
        column = next(column for column in columns if not column.positions_in(header))
        wanted = repr(column.chosen) if column.chosen else column.role
        found = ", ".join(repr(cell[:30]) for cell in header.cells[:8] if cell)
        if self.rows[0].line == 0:
            keys = ", ".join(repr(cell[:30]) for cell in self.rows[0].cells[:12])
            return MissingColumnError(
                f"{self.source} has no {wanted} column: its rows have {keys}. "
                f"Name it with {column.flag}."
            )
        return MissingColumnError(
            f"{self.source} has no {wanted} column: line {header.line} holds {found}. Name it with "
            f"{column.flag}, or, if there is no header, give each column's number, from 1."
        )


def _is_header(row: Row, first: Row, columns: Sequence[Column]) -> bool:
    """One cell such as "question" may be a text, so a lone column's header must repeat exactly."""
    if len(columns) == 1:
        return row.cells == first.cells
    return all(column.positions_in(row) for column in columns)


def cell_of(value: object) -> str:
    """A value of a record, as a cell."""
    if value is None or isinstance(value, str):
        return value or ""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return NESTED + text if isinstance(value, list | dict) else text
