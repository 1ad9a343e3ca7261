"""A teacher's rows as files: those that are given, and those that a launch asks it for."""

import json
from pathlib import Path
from typing import Final

from oos_search.data.folders import write_file
from oos_search.data.queues import Queue
from oos_search.data.reading import Reader
from oos_search.data.source import absolute
from oos_search.data.spreadsheet import table_bytes, unguarded
from oos_search.data.traffic import teachers_answers
from oos_trainers.core.labels import WRITTEN_OOS_LABEL, as_text, label_of
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import (
    Example,
    classes_of,
    have_several_labels,
    keys_of,
    texts_of,
    with_origin,
)
from oos_trainers.errors import OutageError
from oos_trainers.model_selection.splits import Splits, without_twins
from oos_trainers.teaching.intents import intents_of
from oos_trainers.teaching.labelling import label_texts
from oos_trainers.teaching.teacher import Teacher
from oos_trainers.teaching.writing import write_rows

MAX_CHECKED: Final = 200
"""The teacher labels this many of people's rows too, which shows how often it is right."""


def read_teachers_rows(reader: Reader, location: str, origin: Origin) -> Queue:
    """Any file with texts and labels, or a log of `serve`."""
    batch, (rows, notes) = absolute(location), teachers_answers(location)
    if rows is None:
        names = (*reader.oos_label, WRITTEN_OOS_LABEL) if reader.oos_label else ()
        contents = Reader(oos_label=names, label_separator=reader.label_separator).read(location)
        rows = [
            Example(unguarded(row.text), label_of(map(unguarded, row.classes)))
            for row in contents.examples
        ]
        # A log is rotated, so only a file replaces what it held before.
        return Queue(with_origin(origin, rows, batch), {batch}, warnings=contents.notes)
    return Queue(with_origin(origin, rows), warnings=notes)


def write_teachers_rows(path: Path, rows: list[Example]) -> None:
    write_file(
        str(path),
        table_bytes(("text", "label"), [(row.text, _cell(row)) for row in rows]),
    )


def _cell(row: Example) -> str:
    """A list reads back as it was, whatever marks its labels hold."""
    return json.dumps(row.label, ensure_ascii=False) if row.classes[1:] else as_text(row.label)


def consult(teacher: Teacher, splits: Splits, folder: Path) -> tuple[list[str], list[Queue]]:
    """Ask only for what the folder's files lack, so that a person's edits stay."""
    files = {Origin.WRITTEN: folder / "written.csv", Origin.TAUGHT: folder / "opinions.csv"}
    written, opinions = (
        read_teachers_rows(Reader(), str(path), origin).rows if path.exists() else []
        for origin, path in files.items()
    )
    intents = intents_of(splits.train + splits.of(Origin.DESCRIPTION))
    missing = sorted(set(intents) - set(classes_of(written)))
    new = write_rows(teacher, intents, missing, with_topics=not written)
    if missing and not (written or new):
        raise OutageError(
            f"The teacher wrote no row: {teacher.last_error}. Check --teacher and --teacher-url."
        )
    if new:
        write_teachers_rows(files[Origin.WRITTEN], written + new)

    people = (splits.reviewed + splits.test)[:MAX_CHECKED]
    keys = set(keys_of(people))
    opinions = [row for row, key in zip(opinions, keys_of(opinions), strict=True) if key in keys]
    texts = texts_of(without_twins(people, opinions))
    labels = label_texts(
        teacher, texts, lambda _: list(intents.values()), have_several_labels(splits.rows)
    )
    opinions += [Example(texts[at], label) for at, label in labels.items()]
    if opinions:
        write_teachers_rows(files[Origin.TAUGHT], opinions)

    batch = absolute(str(files[Origin.WRITTEN]))
    queues = [
        Queue(with_origin(Origin.WRITTEN, written + new, batch), {batch}),
        Queue(with_origin(Origin.TAUGHT, opinions)),
    ]
    note = f"The teacher wrote {len(new)} rows, in {batch}. Read and edit them as you like."
    return [note] * bool(new) + teacher.warnings(), queues
