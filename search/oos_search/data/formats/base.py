"""The interface that every export format implements, and helpers for parsing one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

from pydantic import TypeAdapter, ValidationError

from oos_search.data.bundle import Bundle
from oos_search.data.source import Source
from oos_trainers.core.examples import Example
from oos_trainers.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Export:
    by_language: Mapping[str | None, Iterable[Example]]
    """The examples of each language. The key is None if the export names no language."""
    default_language: str | None = None


Format: TypeAlias = Callable[[Bundle], Export | None]
"""A function that parses one format. It returns None if the files are in another format."""


def lone_json(files: Bundle) -> Source | None:
    sources = list(files.values())
    return sources[0] if len(sources) == 1 and sources[0].suffix == ".json" else None


def has_keys(document: object, *keys: str) -> bool:
    return isinstance(document, dict) and all(key in document for key in keys)


def shaped(document: object, shape: type[T], source: Source) -> T:
    """Validate `document` as the type `shape`.

    The error message never quotes a value, because exports can contain credentials.
    """
    try:
        result: T = _adapter(shape).validate_python(document)
    except ValidationError as error:
        detail = error.errors()[0]
        place = ".".join(map(str, detail["loc"])) or "the top"
        raise InputError(
            f"{source}, at {place}: {detail['msg']}. Mend it, or export again."
        ) from None
    return result


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
