"""Where every data file comes in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Final

from oos_search.data.clinc import read_clinc
from oos_search.data.delimited import read_delimited
from oos_search.data.examples import Example, Side
from oos_search.data.records import read_json_lines, read_json_list
from oos_search.data.source import Source
from oos_search.data.table import Column, Table
from oos_trainers.errors import InputError
from oos_trainers.text import normalise

OOS_LABELS: Final = ("oos", "out_of_scope", "nlu_fallback", "NO_NODES_DETECTED")

TABLE_READERS: Final[dict[str, Callable[[Source, Sequence[Column]], Table]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_list,
}


@dataclass(frozen=True)
class Reader:
    """Reads files with the user's column names and out-of-scope labels."""

    text_column: str | None = None
    label_column: str | None = None
    oos_labels: Sequence[str] = ()

    def examples(self, location: str, side: Side | None = None) -> list[Example]:
        """The rows of a file. Of a file that holds its own splits, `side` picks one."""
        source = Source(location)
        examples = read_clinc(source) or self._from_table(source)
        if side and any(example.side == side for example in examples):
            examples = [example for example in examples if example.side == side]
        if not examples:
            raise InputError(f"{source} has a header and no rows. Give it a row for each text.")
        oos_labels = set(map(normalise, self.oos_labels or OOS_LABELS))
        return [
            replace(row, label=None) if row.label and normalise(row.label) in oos_labels else row
            for row in examples
        ]

    def texts(self, location: str) -> list[str]:
        """The text column of a table or, from any other file, its lines."""
        source = Source(location)
        if source.suffix not in TABLE_READERS and not self.text_column:
            return [line.strip() for line in source.text.split("\n") if line.strip()]
        columns = [Column("text", self.text_column)]
        return [text for _, (text,) in _table(source, columns).select(columns)]

    def _from_table(self, source: Source) -> list[Example]:
        columns = [Column("text", self.text_column), Column("label", self.label_column)]
        examples = []
        for line, (text, label) in _table(source, columns).select(columns):
            if text and not label:
                raise InputError(
                    f"{source}, line {line}: {text[:40]!r} has no label. "
                    "Give it one ('oos' if it is out of scope), or delete the row."
                )
            if text:
                examples.append(Example(text, label))
        return examples


def _table(source: Source, columns: Sequence[Column]) -> Table:
    return TABLE_READERS.get(source.suffix, read_delimited)(source, columns)
