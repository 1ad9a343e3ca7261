"""The interface that every export format implements, and helpers for parsing one."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Final, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from oos_search.data.bundle import Bundle
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.labels import folded, is_one_slip_from
from oos_trainers.errors import InputError

T = TypeVar("T")

_NAMING_KEYS: Final = ("intent", "tag", "name")


@dataclass(frozen=True)
class Export:
    by_language: Mapping[str | None, Iterable[Found]]
    """What was found in each language. The key is None if the export names no language."""
    default_language: str | None = None


Format: TypeAlias = Callable[[Bundle], Export | None]
"""A function that parses one format. It returns None if the files are in another format."""


class Record(BaseModel):
    """An object of an export. A field's key may have any case, but must not be misspelt.

    A misspelt key would make an optional field look empty, and its rows would be lost.
    """

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _with_declared_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        declared = [field.alias or name for name, field in cls.model_fields.items()]
        for key in (key for key in declared if key not in given):
            for other in [other for other in given if other not in declared]:
                if folded(other) == folded(key):
                    given = {key if name == other else name: value for name, value in given.items()}
                elif given[other] and is_one_slip_from(other, key):
                    owner = next(
                        (given[k] for k in _NAMING_KEYS if isinstance(given.get(k), str)), ""
                    )
                    of_owner = f" of {owner[:40]!r}" if owner else ""
                    raise ValueError(f"the key {other!r}{of_owner} should be {key!r}")
        return given

    def unread(self, place: str, harmless: Collection[str] = ()) -> Iterator[PassedOver]:
        """The undeclared keys that hold a list or several lines, and so may hold texts."""
        for key, value in (self.model_extra or {}).items():
            holds_texts = isinstance(value, list) or (isinstance(value, str) and "\n" in value)
            if value and holds_texts and key not in harmless:
                yield PassedOver(place, "under an unknown key", key)


def with_slot_names(text: str) -> str:
    """`at {Time}` is read as `at Time`, and `at {noon|Time}` as `at noon`."""
    return re.sub(r"\{([^{}|]*)(?:\|[^{}]*)?\}", r"\1", text)


def any_has(items: object, *keys: str) -> bool:
    """Whether `items` is a list in which some object has one of the keys, in any case."""
    objects = (item for item in items if isinstance(item, dict)) if isinstance(items, list) else ()
    return any(key.casefold() in keys for item in objects for key in item)


def lone_json(files: Bundle) -> Source | None:
    sources = [source for source in files.values() if source.suffix != ".md"]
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
        message = detail["msg"].removeprefix("Value error, ")
        place = ".".join(map(str, detail["loc"])) or "the top"
        raise InputError(f"{source}, at {place}: {message}. Mend it, or export again.") from None
    return result


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
