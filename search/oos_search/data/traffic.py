"""Reads live texts: from any file that `predict` reads, or from the endpoint's logs."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from oos_search.data import limits
from oos_search.data.folders import files_under
from oos_search.data.passed_over import PassedOver, warnings_of
from oos_search.data.reading import Reader
from oos_search.data.source import Source
from oos_trainers.core.labels import label_of, names_in
from oos_trainers.core.rows import Example
from oos_trainers.core.text import well_formed
from oos_trainers.errors import InputError

ENOUGH_TEXTS: Final = 100_000
"""Of a folder of logs, the newest are read until there are this many texts."""
SNIFFED_LINES: Final = 5
_LOG_NAME: Final = re.compile(
    r"(?i)(?P<name>.*\.(?:jsonl|ndjson|log))(?:\.(?P<age>\d{1,5})|-(?P<date>[\d-]+))?(?:\.gz|\.bz2|\.xz)?"
)
"""A log, also as logrotate renames and compresses it."""


def read_traffic(reader: Reader, location: str) -> tuple[list[str], list[str]]:
    """Return the texts, and warnings about what was passed over."""
    files = files_under(location)
    if logs := _newest_first(files or ()):
        others = (
            PassedOver(str(Source(f)), "as it is no log") for f in files or () if f not in logs
        )
        texts, warnings = list[str](), list(warnings_of(others))
        for number, log in enumerate(logs):
            if len(texts) >= ENOUGH_TEXTS:
                warnings.append(f"Only the newest {number} of {len(logs)} logs are read.")
                break
            found, notes = _read_log(Source(log))
            texts, warnings = texts + found, warnings + notes
    elif files is None and not reader.text_column and _is_log(source := Source(location)):
        texts, warnings = _read_log(source)
    else:
        texts, warnings = ([], []) if files == [] else reader.texts(location)
    if not (texts := list(filter(None, texts))):
        raise InputError(f"{Source(location)} holds no texts yet. Give it some traffic.")
    return texts, warnings


def teachers_answers(location: str) -> tuple[list[Example] | None, list[str]]:
    """What a teacher answered, oldest first, and warnings. None if the location holds no log."""
    files = files_under(location)
    logs = [
        Source(log) for log in ([location] if files is None else reversed(_newest_first(files)))
    ]
    if files is None and not (_is_log(logs[0]) and b'"oos_score"' in logs[0].content):
        return None, []
    rows = []
    for line in (line for log in logs for line in log.content.splitlines() if b'"teacher"' in line):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            if (logged := json.loads(line))["reason"] == "teacher" and (text := _text_of(line)):
                label = label_of(logged.get("labels") or names_in(logged["label"]))
                rows.append(Example(well_formed(text), label))
    return rows, [] if rows else [f"{Source(location)} holds no answer of a teacher yet."]


def _newest_first(files: Sequence[str]) -> list[str]:
    """The endpoint adds the time to a full log's name, which sorts it before the current one."""
    names = filter(None, map(_LOG_NAME.fullmatch, files))
    by_age = sorted(names, key=lambda m: (m["name"], -int(m["age"] or 0), m["date"] or "now"))
    return [match[0] for match in reversed(by_age)]


def _is_log(source: Source) -> bool:
    """A log is known by any of its first lines, since a copy or a crash may have cut one."""
    first = source.content.split(b"\n", SNIFFED_LINES)[:SNIFFED_LINES]
    is_logged = (b'"time"' in line and _text_of(line) is not None for line in first)
    return source.suffix != ".json" and any(is_logged)


def _read_log(source: Source) -> tuple[list[str], list[str]]:
    limits.ROWS.check(source.content.count(b"\n"), source)
    lines = enumerate(source.content.splitlines(), start=1)
    logged = {number: _text_of(line) for number, line in lines if line.strip()}
    broken = (
        PassedOver(f"{source}, line {number}", "as it holds no text")
        for number, text in logged.items()
        if text is None
    )
    return [well_formed(text.strip()) for text in logged.values() if text], list(
        warnings_of(broken)
    )


def _text_of(line: bytes) -> str | None:
    """A crash or a full disk can leave half a line, which must not spoil the rest."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if isinstance(text := json.loads(line)["text"], str):
            return text
    return None
