"""Reads and writes a workspace's JSON files, which are versioned and written atomically."""

import json
import secrets
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Final, TypeVar, cast

from pydantic import TypeAdapter
from pydantic_core import to_json

from oos_trainers.errors import InputError, first_line

FORMAT: Final = 1

T = TypeVar("T")

# Adapters are cached because they are slow to build.
_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)


class DamagedRecordError(InputError):
    """A record cannot be parsed."""


def write(path: Path, content: Any) -> None:
    """Write `content`, which may be anything that pydantic can serialise as JSON."""
    write_atomically(path, to_json({"format": FORMAT, "content": content}))


def write_atomically(path: Path, content: bytes) -> None:
    """Write through a temporary file, so that a crash never leaves `path` half written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def read(path: Path, kind: type[T]) -> T:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] <= FORMAT:
            return cast(T, _adapter(kind).validate_python(document["content"]))
    except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
        raise DamagedRecordError(
            f"{path} is damaged or missing ({first_line(error)}). Restore it, or search again."
        ) from None
    raise InputError(f"{path} was written by a newer release. Upgrade oos-search.")
