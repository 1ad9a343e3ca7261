"""Table readers by file suffix. A file with any other suffix is read as delimited text."""

from collections.abc import Callable
from typing import Final

from oos_search.data.source import Source
from oos_search.data.tables.delimited import read_delimited
from oos_search.data.tables.excel import read_excel
from oos_search.data.tables.parquet import read_parquet
from oos_search.data.tables.records import read_json_lines, read_json_list
from oos_search.data.tables.table import Table, Wanted

TABLES: Final[dict[str, Callable[[Source, Wanted], Table]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_list,
    ".xlsx": read_excel,
    ".xlsm": read_excel,
    ".xls": read_excel,
    ".ods": read_excel,
    ".parquet": read_parquet,
}
