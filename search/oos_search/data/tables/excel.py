"""An Excel workbook."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from itertools import repeat
from typing import Any, Final

from oos_search.data import limits
from oos_search.data.bundle import archive, unpack
from oos_search.data.passed_over import PassedOver
from oos_search.data.source import Source
from oos_search.data.tables.table import UNCOMPUTED, Row, Table, Wanted
from oos_search.data.tables.wide import by_columns, by_sheets
from oos_trainers.errors import InputError, first_line, quoted

MAX_COLUMNS: Final = 200
"""Cells to the right of this many columns are not read."""
LAST_ROW: Final = 2**20
"""The largest row number that Excel allows."""


def read_excel(source: Source, wanted: Wanted) -> Table:
    if source.suffix in (".xls", ".ods"):
        raise InputError(f'{source} cannot be read. Save it as .xlsx, or as "CSV UTF-8".')
    _check_size(source)
    sheets = _sheets(source, _has_formulas(source))
    if wanted.sheet:
        names = [name for name in sheets if name.casefold() == wanted.sheet.casefold()]
    else:
        with_header = [name for name, table in sheets.items() if table.header(wanted.columns)]
        names = with_header or [name for name, table in sheets.items() if table.rows]
        names = names or list(sheets)[:1]
    text, *others = wanted.columns
    if text.role == "text" and not any(column.chosen for column in others):
        if names[1:] and (
            joined := by_sheets(source, {n: t for n, t in sheets.items() if t.rows}, text)
        ):
            return joined
        wide = {n: table for n in names if not text.chosen and (table := by_columns(sheets[n]))}
        if len(wide) == 1 and not any(sheets[name].header([text]) for name in names):
            names, sheets = list(wide), sheets | wide
    if len(names) != 1:
        raise InputError(
            f"{source} has the sheets {quoted(names or sheets)}. Choose with --sheet or, if each "
            "is named after an intent, name their --text-column."
        )
    table = sheets.pop(names[0])
    for name, other in sheets.items():
        if not wanted.sheet and sum(sum(map(bool, cells)) > 1 for _, cells in other.rows) > 1:
            table.passed_over.append(
                PassedOver(f"{source}, sheet {name}", "as sheets with no header")
            )
    return table


def _check_size(source: Source) -> None:
    """Check the size limits by counting XML tags, as parsing too many rows would take a minute."""
    with archive(source) as opened:
        limits.BYTES.check(sum(entry.file_size for entry in opened.infolist()), source)
        sheets = (unpack(opened, e) for e in opened.infolist() if "worksheets/" in e.filename)
        limits.ROWS.check(sum(sheet.count(b"</c></row>") - 1 for sheet in sheets), source)


def _has_formulas(source: Source) -> bool:
    with archive(source) as opened:
        sheets = (unpack(opened, e) for e in opened.infolist() if "worksheets/" in e.filename)
        return any(re.search(rb"<(\w+:)?f[ >/]", sheet) for sheet in sheets)


def _sheets(source: Source, has_formulas: bool) -> dict[str, Table]:
    import openpyxl  # Imported here because it takes half a second, and no other format needs it.

    try:
        # openpyxl warns about styles that it could not save, which does not matter for reading.
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(source.content), read_only=True, data_only=only)
                for only in (True, False)
            )
            return {
                sheet.title: Table(
                    source, _rows(sheet, formulas[sheet.title] if has_formulas else None)
                )
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    # openpyxl passes on whatever its parsers raise.
    except Exception as error:
        raise InputError(f"{source} is no workbook ({first_line(error)}). Save it again.") from None


def _rows(sheet: Any, formulas: Any | None) -> Iterator[Row]:
    """openpyxl reads either values or formulas, so `formulas` is the same sheet read again."""
    for each in filter(None, (sheet, formulas)):
        each.reset_dimensions()  # Many programs store wrong sheet dimensions.
    typed = formulas.iter_rows() if formulas else repeat(())
    for line, cells, as_typed in zip(
        range(1, LAST_ROW + 1), sheet.iter_rows(), typed, strict=False
    ):
        shown = [_as_shown(cell) for cell in cells[:MAX_COLUMNS]]
        for at, cell in enumerate(as_typed[:MAX_COLUMNS]):
            # A formula whose result is an empty text has the type "str".
            if cell.data_type == "f" and cells[at].value is None and cells[at].data_type == "n":
                shown[at] = UNCOMPUTED
        yield Row(line, shown)


def _as_shown(cell: Any) -> str:
    """Format a cell as Excel displays it: the label 007 is stored as 7 with the format 000."""
    match value := cell.value:
        # The type "e" is an error value, such as #N/A.
        case _ if value is None or cell.data_type == "e":
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if re.fullmatch(r"0+(\.0+)?", shape := cell.number_format or ""):
            return f"{value:0{len(shape)}.{len(shape.partition('.')[2])}f}"
        case datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return str(value).replace("_x000D_", "")
