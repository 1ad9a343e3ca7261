"""JSON files in a workspace: versioned, and never half written."""

import json
import secrets
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Final, TypeVar, cast

from pydantic import TypeAdapter
from pydantic_core import to_json

from oos_trainers.errors import InputError

FORMAT: Final = 1

T = TypeVar("T")

_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)  # Each takes long to build.


def write(path: Path, content: Any) -> None:
    """`content` is anything that pydantic can turn into JSON."""
    write_atomically(path, to_json({"format": FORMAT, "content": content}))


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a crash, sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.draft")
    draft.write_bytes(content)
    draft.replace(path)


def read(path: Path, kind: type[T]) -> T:
    document = json.loads(path.read_bytes())
    if document["format"] > FORMAT:
        raise InputError(f"{path} was written by a newer release. Upgrade oos-search.")
    return cast(T, _adapter(kind).validate_python(document["content"]))
