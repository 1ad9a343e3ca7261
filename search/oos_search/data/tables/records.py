"""JSON objects as the rows of a table: JSON Lines, or one JSON list."""

import json
from collections.abc import Iterable
from itertools import chain

from oos_search.data import limits
from oos_search.data.source import Source
from oos_search.data.tables.table import Row, Table, Wanted
from oos_trainers.errors import InputError


def read_json_lines(source: Source, wanted: Wanted) -> Table:
    limits.VALUES.check(sum(map(source.text.count, ",[{\n")), source)
    lines = enumerate(source.text.split("\n"), start=1)
    records = ((line, source.parse_json(text, line)) for line, text in lines if text.strip())
    return _table(source, records)


def read_json_list(source: Source, wanted: Wanted) -> Table:
    document = source.json
    if not isinstance(document, list):
        raise InputError(f"{source} is JSON of no known export. Make it a list of objects.")
    return _table(source, enumerate(document, start=1))


def _table(source: Source, numbered: Iterable[tuple[int, object]]) -> Table:
    records = {}
    for line, record in numbered:
        if not isinstance(record, dict):
            raise InputError(f'{source}, row {line}: expected {{"text": ..., "label": ...}}.')
        records[line] = {key.casefold(): value for key, value in record.items()}
        limits.ROWS.check(len(records), source)
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = (Row(line, [_cell(record.get(key)) for key in keys]) for line, record in records.items())
    return Table(source, chain([Row(0, keys)], rows))


def _cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
