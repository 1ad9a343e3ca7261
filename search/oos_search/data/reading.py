"""The entry point for reading a data file of any format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Final

from oos_search.data import limits
from oos_search.data.bundle import files_of, is_bundle
from oos_search.data.formats import FORMATS
from oos_search.data.formats.base import Export
from oos_search.data.languages import choose_language
from oos_search.data.source import Source
from oos_search.data.spreadsheet import unguarded
from oos_search.data.tables import TABLES
from oos_search.data.tables.delimited import read_delimited
from oos_search.data.tables.table import Column, Row, Wanted
from oos_trainers.core.examples import Example, Side, classes_of, texts_of
from oos_trainers.core.text import normalise, well_formed
from oos_trainers.errors import InputError

OOS_LABELS: Final = ("oos", "out_of_scope", "nlu_fallback", "no_nodes_detected")
WRITTEN_OOS_LABEL: Final = "oos"
"""The label of an out-of-scope text in the tables that the product writes."""


@dataclass(frozen=True)
class FileContents:
    """The examples read from a file, with its detected format and language."""

    format: str
    examples: list[Example]
    language: str | None = None
    notes: list[str] = field(default_factory=list)
    """Warnings about rows that were skipped."""


@dataclass(frozen=True)
class Reader:
    """Reads data files. Each field holds the command-line flag of the same name."""

    text_column: str | None = None
    label_column: str | None = None
    oos_label: Sequence[str] = ()
    language: str | None = None
    sheet: str | None = None

    def read(self, location: str, side: Side | None = None) -> FileContents:
        """Read labelled examples. If the file defines its own splits, `side` selects one."""
        source = Source(location)
        name, export = _recognise(source) or self._from_table(source)
        found = {key: self._cleaned(rows, source) for key, rows in export.by_language.items()}
        found = {language: rows for language, rows in found.items() if any(texts_of(rows))}
        if not found:
            raise InputError(f"{source} has no rows. Give it a row for each text.")
        language = choose_language(found, self.language, export.default_language, source)

        examples, notes = [example for example in found[language] if example.text], []
        if skipped := len(found[language]) - len(examples):
            notes.append(f"Rows of {source} with a label and no text are left out: {skipped}.")
        if len(found) > 1 and not self.language:
            others = ", ".join(
                sorted(other or "no language" for other in found.keys() - {language})
            )
            notes.append(f"{source} is read in {language}. --language picks another: {others}.")
        if side and any(example.side == side for example in examples):
            examples = [example for example in examples if example.side == side]
        limits.CLASSES.check(len(classes_of(examples)), source)
        return FileContents(name, examples, language or self.language, notes)

    def texts(self, location: str) -> list[str]:
        """Read texts without labels, from an export, a table's text column or plain lines."""
        source = Source(location)
        if _recognise(source) and not (source.suffix == ".json" and isinstance(source.json, list)):
            return texts_of(self.read(location).examples)
        if source.suffix in TABLES or self.text_column:
            rows = self._select(source, Column("text", self.text_column))
            return [_text(text, source) for _, (text,) in rows]
        limits.ROWS.check(source.text.count("\n"), source)
        return [text for line in source.text.split("\n") if (text := _text(line, source))]

    def read_queue(self, location: str) -> list[Example]:
        """Read the rows of a review queue that have been given a label."""
        source, columns = Source(location), (Column("text", "text"), Column("label", "label"))
        table = TABLES.get(source.suffix, read_delimited)(source, Wanted(columns))
        if not table.header(columns):
            columns = Column("text", self.text_column), Column("label", self.label_column)
        rows = (map(unguarded, cells) for _, cells in table.select(columns) if all(cells))
        # The queue suggests "oos", whatever the data calls its out-of-scope rows.
        reader = replace(
            self, oos_label=(*self.oos_label, WRITTEN_OOS_LABEL) if self.oos_label else ()
        )
        return reader._cleaned((Example(text, label) for text, label in rows), source)

    def _from_table(self, source: Source) -> tuple[str, Export]:
        columns = Column("text", self.text_column), Column("label", self.label_column)
        rows = (cells for _, cells in self._select(source, *columns) if any(cells))
        name = source.suffix[1:] if source.suffix in TABLES else "csv"
        return name, Export({None: (Example(text, label) for text, label in rows)})

    def _select(self, source: Source, *columns: Column) -> Iterator[Row]:
        read = TABLES.get(source.suffix, read_delimited)
        for row in read(source, Wanted(columns, self.sheet)).select(columns):
            if row.cells[0] and not row.cells[-1]:
                raise InputError(
                    f"{source}, line {row.line}: {row.cells[0][:40]!r} has no label. "
                    "Give it one ('oos' if it is out of scope), or delete the row."
                )
            yield row

    def _cleaned(self, examples: Iterable[Example], source: Source) -> list[Example]:
        chosen = set(map(normalise, self.oos_label))

        @cache
        def clean_label(label: str | None) -> str | None:
            if label is None:
                return None
            limits.LABEL_CHARACTERS.check(len(label), source)
            folded = normalise(label)
            is_default_oos = folded in OOS_LABELS or folded.startswith("out_of_scope/")
            return (
                None if (folded in chosen if chosen else is_default_oos) else _text(label, source)
            )

        cleaned: list[Example] = []
        for row in examples:
            cleaned.append(Example(_text(row.text, source), clean_label(row.label), row.side))
            limits.ROWS.check(len(cleaned), source)
            if cleaned[-1].text and cleaned[-1].label == "":
                raise InputError(f"{source}: {cleaned[-1].text[:40]!r} has no label. Give it one.")
        return cleaned


def _recognise(source: Source) -> tuple[str, Export] | None:
    """Return the format's name and the parsed export, or None if the file is a table."""
    if not is_bundle(source) and not source.content.strip():
        raise InputError(f"{source} is empty. Give it a row for each text.")
    files = files_of(source)
    for name, read in FORMATS.items():
        if export := read(files):
            return name, export
    if is_bundle(source) or source.suffix in (".yml", ".yaml"):
        raise InputError(
            f"{source} holds no Rasa `nlu:` data, Dialogflow ES agent or Lex V2 bot. "
            "Give one of those whole, or a single file of another format."
        )
    return None


def _text(text: str, source: Source) -> str:
    limits.CHARACTERS.check(len(text), source)
    return well_formed(text.strip())
