"""The entry point for reading a data file of any format."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Final, NamedTuple, TypeAlias

from oos_search.data import limits
from oos_search.data.bundle import files_of, is_bundle
from oos_search.data.formats import FORMATS
from oos_search.data.formats.base import Export
from oos_search.data.labels import label_in_cell
from oos_search.data.languages import choose_language
from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found, Note, PassedOver, warnings_of
from oos_search.data.source import Source
from oos_search.data.tables import TABLES
from oos_search.data.tables.delimited import read_delimited
from oos_search.data.tables.table import Column, MissingColumnError, Row, Table, Wanted
from oos_search.data.unlabelled import are_plain_lines, plain_lines
from oos_trainers.core.labels import Label, as_text, label_of, means_out_of_scope, names_in
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import IN_SCOPE, Example, Side, classes_of, labels_of, texts_of
from oos_trainers.core.text import well_formed
from oos_trainers.errors import InputError

LAYOUTS: Final = (
    "These layouts are read: a table with a text and a label column (CSV, TSV, Excel, Parquet, "
    "JSON or JSON lines); Rasa (YAML, Markdown or JSON); Dialogflow ES or CX; Lex V2; Alexa; "
    "Watson; LUIS; Azure CLU; Botpress; NLP.js; semantic-router; Label Studio; chat JSON lines; "
    "tags and patterns; names and examples; CLINC150; fastText; a workbook with a sheet or a "
    "column for each intent."
)
SNIFFED_BYTES: Final = 5000
NO_TEXT: Final = "with a label and no text"

Recognised: TypeAlias = tuple[str, Export, list[PassedOver]]
"""A layout's name, its rows, and the other layouts that a folder also holds."""


@dataclass(frozen=True)
class FileContents:
    """The examples read from a file, with its detected format and language."""

    format: str
    examples: list[Example]
    language: str | None = None
    notes: list[str] = field(default_factory=list)
    """Warnings about what was not read."""
    passed_over: list[PassedOver] = field(default_factory=list)
    places: dict[Example, str] = field(default_factory=dict)
    """Where each example first stands: its line in a table, or its number in an export."""
    descriptions: list[Example] = field(default_factory=list)


class Cleaned(NamedTuple):
    examples: list[Example]
    passed_over: list[PassedOver]
    places: dict[Example, str]
    notes: list[str]


@dataclass(frozen=True, slots=True)
class _TableRow(Example):
    place: str = ""


@dataclass(frozen=True)
class Reader:
    """Reads data files. Each field holds the command-line flag of the same name."""

    text_column: str | None = None
    label_column: str | None = None
    oos_label: Sequence[str] = ()
    language: str | None = None
    sheet: str | None = None
    label_separator: str | None = None

    def read(
        self,
        location: str,
        side: Side | None = None,
        *,
        may_lack_labels: bool = False,
        may_describe: bool = False,
    ) -> FileContents:
        """Read labelled examples. If the file defines its own splits, `side` selects one.

        With `may_lack_labels`, a file of bare texts gives rows of the one class `IN_SCOPE`.
        """
        source = Source(location)
        name, export, others = _recognise(source) or self._from_table(source, may_lack_labels)
        found = {key: self.cleaned(rows, source) for key, rows in export.by_language.items()}
        unread = [each for rows in found.values() if not rows.examples for each in rows.passed_over]
        found = {language: rows for language, rows in found.items() if rows.examples}
        if not found:
            why = "".join(f" {warning}" for warning in warnings_of(unread))
            raise InputError(f"{source} has no rows. Give it a row for each text.{why}")
        language = choose_language(found, self.language, export.default_language, source)

        examples, passed_over, places, notes = found[language]
        passed_over += unread + others
        notes += warnings_of(passed_over)
        if len(found) > 1 and not self.language:
            languages = ", ".join(
                sorted(other or "no language" for other in found.keys() - {language})
            )
            notes.append(f"{source} is read in {language}. --language picks another: {languages}.")
        descriptions = [row for row in dict.fromkeys(examples) if row.origin is Origin.DESCRIPTION]
        examples = [row for row in examples if row.origin is not Origin.DESCRIPTION]
        if not (examples or may_describe):
            raise InputError(f"{source} has only descriptions. Give it a row for each text.")
        if side and any(example.side == side for example in examples):
            examples = [example for example in examples if example.side == side]
        limits.CLASSES.check(len(classes_of(examples)), source)
        return FileContents(
            name, examples, language or self.language, notes, passed_over, places, descriptions
        )

    def texts(self, location: str) -> tuple[list[str], list[str]]:
        """Read texts without labels, from an export, a table's text column or plain lines.

        Return them with warnings about what was not read.
        """
        source = Source(location)
        if _recognise(source) and not (source.suffix == ".json" and Node.of(source).has("[].text")):
            contents = self.read(location)
            return texts_of(contents.examples), contents.notes
        if source.suffix in TABLES or self.text_column:
            table = self.table(source, self.columns[:1])
            texts = [_text(text, source) for text in table.cells_of(self.columns[0])]
            return texts, [*table.notes, *warnings_of(table.passed_over)]
        limits.ROWS.check(source.text.count("\n"), source)
        return [_text(line, source) for _, line in source.lines()], []

    @property
    def columns(self) -> tuple[Column, Column]:
        return Column("text", self.text_column), Column("label", self.label_column)

    def table(self, source: Source, columns: Sequence[Column]) -> Table:
        return TABLES.get(source.suffix, read_delimited)(source, Wanted(columns, self.sheet))

    def _from_table(self, source: Source, may_lack_labels: bool) -> Recognised:
        name = source.suffix[1:] if source.suffix in TABLES else "csv"
        return name, Export({None: self._table_rows(source, may_lack_labels)}), []

    def _table_rows(self, source: Source, may_lack_labels: bool) -> Iterator[Found]:
        may_lack_labels &= not self.label_column
        may_be_lines = source.suffix not in TABLES and not self.text_column
        if may_lack_labels and may_be_lines and are_plain_lines(source):
            for line, text in plain_lines(source):
                yield _TableRow(text, IN_SCOPE, place=f"{source}, line {line}")
            return
        described = list(self._descriptions(source))
        yield from described
        try:
            table = self.table(source, self.columns)
            rows = list(table.select(self.columns))
            columns: Sequence[Column] = self.columns
        except MissingColumnError as error:
            if described:
                return
            if not (may_lack_labels and (found := self._texts_alone(source))):
                raise InputError(f"{error} {LAYOUTS}") from None
            (table, rows), columns = found, self.columns[:1]
        cells = {cell for _, (_, cell) in rows} - {""}
        is_unlabelled = (
            may_lack_labels
            and all(means_out_of_scope(cell, self.oos_label) for cell in cells)
            and not table.may_hold_labels(columns)
        )
        for line, (text, cell) in rows:
            place = table.place(line)
            if not text:
                yield from (
                    [] if cell in labels_of(described) else [PassedOver(place, NO_TEXT, cell)]
                )
            elif (label := label_in_cell(cell, place)) != "" or is_unlabelled:
                yield _TableRow(text, IN_SCOPE if label == "" else label, place=place)
            else:
                raise InputError(
                    f"{place}: {text[:40]!r} has no label. "
                    "Give it one ('oos' if it is out of scope, or 'in_scope' for a guard)."
                )
        yield from table.passed_over
        yield from map(Note, table.notes)

    def _descriptions(self, source: Source) -> Iterator[Example]:
        """A column `description` describes the intents, unless it differs from row to row."""
        if (
            b"description" not in source.content[:SNIFFED_BYTES].lower()
            and source.suffix != ".xlsx"
        ):
            return
        columns = Column("description", "description"), self.columns[1]
        with suppress(InputError):  # Reading the rows reports what is wrong with the file.
            table = self.table(source, columns)
            if not table.header(columns):
                columns = columns[0], Column("label", "name")
            if (self.text_column or "").casefold() != "description" and table.header(columns):
                pairs = dict.fromkeys(
                    (text, label) for _, (text, label) in table.select(columns) if text and label
                )
                if len({label for _, label in pairs}) == len(pairs):
                    yield from (
                        Example(text, name, origin=Origin.DESCRIPTION)
                        for text, cell in pairs
                        if isinstance(name := label_in_cell(cell, str(source)), str)
                        and not [*self._cut(name)][1:]
                    )

    def _texts_alone(self, source: Source) -> tuple[Table, list[Row]] | None:
        """None if there is no text column, or if another column may be the labels."""
        columns = self.columns[:1]
        with suppress(MissingColumnError):
            table = self.table(source, columns)
            if not table.may_hold_labels(columns):
                return table, [Row(line, [text, ""]) for line, (text,) in table.select(columns)]
        return None

    def cleaned(self, rows: Iterable[Found], source: Source) -> Cleaned:
        """Every reader's rows pass through here. Each becomes an example, is counted, or raises."""

        @cache
        def clean_label(label: Label) -> Label:
            """A label that is out of scope adds nothing to a row's others."""
            names = [part for name in names_in(label) for part in self._cut(name.strip())]
            limits.LABELS_A_ROW.check(len(set(names)), source)
            limits.LABEL_CHARACTERS.check(max(map(len, names), default=0), source)
            if label is not None and not names:
                return ""
            return label_of(
                well_formed(n) for n in names if not means_out_of_scope(n, self.oos_label)
            )

        examples, passed_over, places, notes = [], [], dict[Example, str](), []
        for number, row in enumerate(rows, start=1):
            limits.ROWS.check(number, source)
            if isinstance(row, PassedOver):
                passed_over.append(row)
            elif isinstance(row, Note):
                notes.append(row.text)
            elif not (text := _text(row.text, source)):
                passed_over.append(
                    PassedOver(f"{source}, row {number}", NO_TEXT, as_text(row.label, ""))
                )
            elif (label := clean_label(row.label)) == "":
                raise InputError(f"{source}: {text[:40]!r} has no label. Give it one.")
            else:
                examples.append(Example(text, label, row.side, row.origin))
                place = row.place if isinstance(row, _TableRow) else f"{source}, example {number}"
                places.setdefault(examples[-1], place)
        return Cleaned(examples, passed_over, places, notes)

    def _cut(self, name: str) -> Iterable[str]:
        if not self.label_separator or means_out_of_scope(name, self.oos_label):
            return filter(None, [name])
        return filter(None, map(str.strip, name.split(self.label_separator)))


def _recognise(source: Source) -> Recognised | None:
    """Return None if the file is a table."""
    if not is_bundle(source) and not source.content.strip():
        raise InputError(f"{source} is empty. Give it a row for each text.")
    files = files_of(source)
    exports = ((name, export) for name, read in FORMATS.items() if (export := read(files)))
    if first := next(exports, None):
        others = [name for name, _ in exports] if len(files) > 1 else []
        return *first, [PassedOver(str(source), "in a second layout", name) for name in others]
    if is_bundle(source) or source.suffix in (".yml", ".yaml"):
        raise InputError(f"{source} is in no known layout. {LAYOUTS}")
    return None


def _text(text: str, source: Source) -> str:
    limits.CHARACTERS.check(len(text), source)
    return well_formed(text.strip())
