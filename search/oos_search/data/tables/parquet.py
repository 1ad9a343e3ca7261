"""A Parquet file."""

import io
from collections.abc import Iterator
from typing import Any, Final

from oos_search.data import limits
from oos_search.data.source import Source
from oos_search.data.tables.table import Row, Table, Wanted
from oos_trainers.errors import InputError, first_line

BATCH_ROWS: Final = 128
"""Batches are small, because one long value, stored once, can repeat in every row of a batch."""


def read_parquet(source: Source, wanted: Wanted) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        return Table(source, _rows(ParquetFile(io.BytesIO(source.content)), source))
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{source} is not Parquet ({first_line(error)}). Save it again.") from None


def _rows(file: Any, source: Source) -> Iterator[Row]:
    metadata = file.metadata
    # Lists, such as embeddings, are neither texts nor labels.
    names = [field.name for field in file.schema_arrow if not field.type.num_fields]
    limits.ROWS.check(metadata.num_rows, source)
    limits.VALUES.check(metadata.num_rows * len(names), source)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.BYTES.check(sum(group.total_byte_size for group in groups), source)

    yield Row(0, names)
    line = size = 0
    for batch in file.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            cells = list(map(_cell, values))
            limits.BYTES.check(size := size + sum(map(len, cells)), source)
            yield Row(line := line + 1, cells)


def _cell(value: object) -> str:
    if value is None or value != value:  # NaN is how pandas writes a missing number.
        return ""
    return value.decode() if isinstance(value, bytes) else str(value)
