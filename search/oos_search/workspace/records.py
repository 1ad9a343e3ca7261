"""Reads and writes a workspace's JSON files, which are versioned and written atomically."""

import json
import secrets
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Final, TypeVar, cast

from pydantic import TypeAdapter
from pydantic_core import to_json

from oos_search.workspace.layout import SearchFolder
from oos_search.workspace.migrations import STEPS
from oos_trainers.core.files import write_atomically
from oos_trainers.errors import InputError, first_line

FORMAT: Final = 3

T = TypeVar("T")

# Adapters are cached because they are slow to build.
_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)


class DamagedRecordError(InputError):
    """A record cannot be parsed."""


def write(path: Path, content: Any, *, private: bool = False) -> None:
    """Write `content`, which may be anything that pydantic can serialise as JSON."""
    write_atomically(path, to_json({"format": FORMAT, "content": content}), private=private)


def read(path: Path, kind: type[T]) -> T:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] <= FORMAT:
            content = document["content"]
            for step in STEPS[document["format"] - 1 :]:
                content = step(content)
            return cast(T, _adapter(kind).validate_python(content))
    except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
        raise DamagedRecordError(
            f"{path} is damaged or missing ({first_line(error)}). Restore it, or search again."
        ) from None
    raise InputError(f"{path} was written by a newer release. Upgrade oos-search.")


def has_old_trials(folder: SearchFolder) -> bool:
    """Whether a search of format 1 is unfinished. Its trials were ranked by another measure."""
    return json.loads(folder.request.read_bytes())["format"] == 1 and not folder.outcome.exists()


def set_aside_old_trials(folder: SearchFolder) -> None:
    """The records stay, in a folder of their own. A new key leaves the MLflow runs as they are."""
    (aside := folder.path / "format-1").mkdir(exist_ok=True)
    for path in (folder.trials, folder.features, folder.artifacts, folder.job):
        if path.exists():
            path.rename(aside / path.name)
    write_atomically(folder.key_file, secrets.token_hex(16).encode())
    write(folder.request, read(folder.request, dict))
