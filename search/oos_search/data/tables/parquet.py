"""A Parquet file."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final

from oos_search.data import limits
from oos_search.data.source import Source
from oos_search.data.tables.table import Row, Table, Wanted, cell_of
from oos_trainers.errors import InputError, first_line

BATCH_ROWS: Final = 128
"""Batches are small, because one long value, stored once, can repeat in every row of a batch."""


def read_parquet(source: Source, wanted: Wanted) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(source.content))
        table = Table(source, _rows(file, source, wanted), unit="row")
        table.has_nested_columns = any(field.type.num_fields for field in file.schema_arrow)
        return table
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{source} is not Parquet ({first_line(error)}). Save it again.") from None


def _rows(file: Any, source: Source, wanted: Wanted) -> Iterator[Row]:
    metadata = file.metadata
    # Other lists, such as embeddings, are neither texts nor labels.
    labels = [column for column in wanted.columns if column.role == "label"]
    names = [
        field.name
        for field in file.schema_arrow
        if not field.type.num_fields or any(c.positions_in(Row(0, [field.name])) for c in labels)
    ]
    class_names = [_class_names(file.schema_arrow.metadata or {}, name) for name in names]
    limits.ROWS.check(metadata.num_rows, source)
    limits.VALUES.check(metadata.num_rows * len(names), source)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.BYTES.check(sum(group.total_byte_size for group in groups), source)

    yield Row(0, names)
    line = size = 0
    for batch in file.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
        # A value can be stored once for many rows, so they are unpacked one at a time.
        for values in zip(*batch.columns, strict=True):
            cells = list(map(_cell, (value.as_py() for value in values), class_names))
            limits.BYTES.check(size := size + sum(map(len, cells)), source)
            yield Row(line := line + 1, cells)


def _class_names(metadata: dict[bytes, bytes], column: str) -> list[str]:
    """The names that Hugging Face stores for a `ClassLabel` column, or a list of them."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        feature = json.loads(metadata[b"huggingface"])["info"]["features"][column]
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return list(map(str, feature["names"]))
    return []


def _cell(value: object, class_names: list[str]) -> str:
    if isinstance(value, list | dict):
        is_flat = isinstance(value, list) and not any(
            isinstance(v, list | tuple | dict) for v in value
        )
        return cell_of([_cell(each, class_names) for each in value] if is_flat else value)
    if class_names and isinstance(value, int):  # Hugging Face marks an unlabelled row with -1.
        return class_names[value] if 0 <= value < len(class_names) else ""
    if value is None or value != value:  # NaN is how pandas writes a missing number.
        return ""
    return value.decode() if isinstance(value, bytes) else str(value)
