"""Reads live texts: from any file that `predict` reads, or from the endpoint's logs."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Final

from oos_search.data import limits
from oos_search.data.folders import files_under
from oos_search.data.reading import Reader
from oos_search.data.source import Source
from oos_trainers.core.text import well_formed
from oos_trainers.errors import InputError

ENOUGH_TEXTS: Final = 100_000
"""Of a folder of logs, the newest are read until there are this many texts."""
_LOG_LINE_START: Final = b'{"time": '


def read_traffic(reader: Reader, location: str) -> tuple[list[str], list[str]]:
    """Return the texts, and warnings about what was passed over."""
    logs = files_under(location, [".jsonl"])
    if logs is None and Source(location).content.startswith(_LOG_LINE_START):
        logs = [location]
    texts: list[str] = []
    warnings: list[str] = []
    if logs:
        # A rotated log has its time in its name, and sorts before the one still being written.
        for number, source in enumerate(map(Source, reversed(logs))):
            if len(texts) >= ENOUGH_TEXTS:
                warnings.append(f"Only the newest {number} of {len(logs)} logs are read.")
                break
            logged = [_text_of(line) for line in source.content.splitlines() if line.strip()]
            limits.ROWS.check(len(logged), source)
            texts += [well_formed(text.strip()) for text in logged if text]
            if broken := logged.count(None):
                warnings.append(f"Lines of {source} that hold no text are passed over: {broken}.")
    elif logs is None or not location.endswith("/") or Path(location).exists():
        texts, warnings = reader.texts(location)
    if not (texts := list(filter(None, texts))):
        raise InputError(f"{Source(location)} holds no texts yet. Give it some traffic.")
    return texts, warnings


def _text_of(line: bytes) -> str | None:
    """A crash or a full disk can leave half a line, which must not spoil the rest."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if isinstance(text := json.loads(line)["text"], str):
            return text
    return None
