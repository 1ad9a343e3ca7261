"""JSON objects as the rows of a table: JSON Lines, or one JSON list, perhaps under a key."""

from collections.abc import Iterable
from itertools import chain

from oos_search.data import limits
from oos_search.data.passed_over import PassedOver
from oos_search.data.source import Source
from oos_search.data.tables.annotations import flattened
from oos_search.data.tables.table import Column, MissingColumnError, Row, Table, Wanted, cell_of
from oos_trainers.errors import InputError, quoted


def read_json_lines(source: Source, wanted: Wanted) -> Table:
    limits.VALUES.check(sum(map(source.text.count, ",[{\n")), source)
    records = ((line, source.parse_json(text, line)) for line, text in source.lines())
    return _table(source, records, wanted, "line")


def read_json_list(source: Source, wanted: Wanted) -> Table:
    document, unread = source.json, []
    if isinstance(document, dict):
        lists = [key for key, value in document.items() if isinstance(value, list) and value]
        keys = [key for key in lists if _has_columns(document[key], wanted)]
        if len(keys) > 1:
            raise InputError(f"{source} has rows under {quoted(keys)}. Give a file with one list.")
        unread = [
            PassedOver(str(source), "under an unknown key", k) for k in lists if k not in keys
        ]
        document = document[keys[0]] if keys else None
    if not isinstance(document, list):
        raise MissingColumnError(f"{source} is JSON, but no list of objects.")
    table = _table(source, enumerate(document, start=1), wanted, "row")
    table.passed_over += unread
    return table


def _has_columns(items: list[object], wanted: Wanted) -> bool:
    records = (each for each in items if isinstance(each, dict))
    keys = Row(0, list({key for record in records for key in record}))
    return bool(wanted.columns[0].positions_in(keys))


def _table(
    source: Source, numbered: Iterable[tuple[int, object]], wanted: Wanted, unit: str
) -> Table:
    records = {}
    for line, record in numbered:
        if not isinstance(record, dict):
            raise MissingColumnError(
                f'{source}, {unit} {line}: expected {{"text": ..., "label": ...}}.'
            )
        records[line] = {key.casefold(): value for key, value in record.items()}
        limits.ROWS.check(len(records), source)
    records, passed_over = flattened(records, source, unit, wanted)
    for column in wanted.columns:
        if column.chosen:
            _lift(records.values(), column.chosen.casefold())
        else:
            _unify_keys(list(records.values()), column)
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    limits.VALUES.check(len(keys) * len(records), source)
    rows = (
        Row(line, [cell_of(record.get(key)) for key in keys]) for line, record in records.items()
    )
    table = Table(source, chain([Row(0, keys)], rows), unit=unit)
    table.passed_over += passed_over
    return table


def _lift(records: Iterable[dict[str, object]], path: str) -> None:
    """Make a column of the values at a path such as `data.text`."""
    for record in (each for each in records if "." in path and path not in each):
        value: object = record
        for key in path.split("."):
            items = value.items() if isinstance(value, dict) else ()
            value = next((inner for name, inner in items if name.casefold() == key), None)
        if value is not None:
            record[path] = value


def _unify_keys(records: list[dict[str, object]], column: Column) -> None:
    """Where records call a column by different usual names, and none has two, give it one name."""
    used = [[name for name in column.names if name in record] for record in records]
    if all(len(names) <= 1 for names in used):
        for record, names in zip(records, used, strict=True):
            for name in names:
                record[column.role] = record.pop(name)
