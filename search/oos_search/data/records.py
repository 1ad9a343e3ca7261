"""JSON objects as the rows of a table: JSON Lines, or one JSON list."""

import json
from collections.abc import Iterable, Sequence

from oos_search.data.source import Source
from oos_search.data.table import Column, Row, Table
from oos_trainers.errors import InputError


def read_json_lines(source: Source, columns: Sequence[Column]) -> Table:
    lines = enumerate(source.text.split("\n"), start=1)
    records = ((line, source.parse_json(text, line)) for line, text in lines if text.strip())
    return _table(source, records)


def read_json_list(source: Source, columns: Sequence[Column]) -> Table:
    document = source.parse_json(source.text)
    if not isinstance(document, list):
        raise InputError(f"{source} is JSON of an unknown layout. Make it a list of objects.")
    return _table(source, enumerate(document, start=1))


def _table(source: Source, numbered: Iterable[tuple[int, object]]) -> Table:
    records = {}
    for line, record in numbered:
        if not isinstance(record, dict):
            raise InputError(f'{source}, row {line}: expected {{"text": ..., "label": ...}}.')
        records[line] = {key.casefold(): value for key, value in record.items()}
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [Row(line, [_cell(record.get(key)) for key in keys]) for line, record in records.items()]
    return Table(source, [Row(0, keys), *rows])


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which no tokenizer or database takes.
    return text.encode(errors="replace").decode()
