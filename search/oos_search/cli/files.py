"""Reads the files that a command names, and prints their warnings."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oos_search.data.reading import Reader
    from oos_trainers.core.rows import Example, Side
    from oos_trainers.teaching.teacher import Teacher


def read_examples(reader: "Reader", file: str, side: "Side | None" = None) -> list["Example"]:
    contents = reader.read(file, side)
    warn(contents.notes)
    return contents.examples


def read_to_learn(reader: "Reader", file: str) -> list["Example"]:
    """Read the rows to learn from. Those marked as test rows are left for `evaluate`."""
    return [row for row in read_examples(reader, file) if row.side != "test"]


def warn(warnings: list[str]) -> None:
    from oos_search.process.progress import Progress

    progress = Progress()
    for warning in warnings:
        progress.warn(warning)


def pop_reader(given: dict[str, Any]) -> "Reader":
    """Remove the file-reading flags from `given`, and build a `Reader` from them."""
    from oos_search.data.reading import Reader

    return Reader(**{f.name: given.pop(f.name) for f in fields(Reader) if f.name in given})


def pop_teacher(given: dict[str, Any]) -> "Teacher | None":
    """Remove the teacher's flags from `given`, and build a `Teacher` from them."""
    name, *options = (given.pop(f"teacher{end}") for end in ("", "_url", "_max_calls", "_timeout"))
    if not name:
        return None
    from oos_trainers.teaching.teacher import Teacher

    return Teacher(name, *options)
