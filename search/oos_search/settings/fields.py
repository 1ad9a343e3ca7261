"""Settings as users type them: values such as `10m` or `5,10,20`, and the `--config` file."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
)

from oos_search.data.source import Source
from oos_trainers.errors import InputError

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Rate: TypeAlias = Annotated[float, Field(gt=0, lt=1)]


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    part = r"(\d+(?:\.\d+)?)\s*(h|min|m|s|$)\s*"
    if not re.fullmatch(f"({part})+", duration := value.strip().lower()):
        raise ValueError(f"{value!r} is no duration. Write it like 90s, 10m or 1h30m")
    unit_seconds = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}
    return sum(float(amount) * unit_seconds[unit] for amount, unit in re.findall(part, duration))


def _path(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_list(value: object) -> list[object]:
    items = value if isinstance(value, list | tuple) else [value]
    return [_path(item) for item in items]


def _known_methods(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        from oos_trainers.methods.table import METHODS

        if name not in METHODS:
            raise ValueError(f"there is no method {name!r}. Choose from: {', '.join(METHODS)}")
    return tuple(dict.fromkeys(names))


def listed(value: object) -> object:
    """Split comma-separated values into one list without duplicates."""
    return list(dict.fromkeys(v.strip() for item in _as_list(value) for v in str(item).split(",")))


Location: TypeAlias = Annotated[str, BeforeValidator(_path)]
Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Methods: TypeAlias = Annotated[Names, AfterValidator(_known_methods)]
Counts: TypeAlias = Annotated[tuple[PositiveInt, ...], BeforeValidator(listed)]
Seconds: TypeAlias = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]


def with_config(options: Mapping[str, Any]) -> dict[str, Any]:
    """Merge the options with the `config` file that they name. The options take precedence."""
    given = {key: value for key, value in options.items() if value not in (None, ())}
    config = given.pop("config", None)
    return (_read_config(Source(os.fspath(config))) if config else {}) | given


def _read_config(source: Source) -> dict[str, Any]:
    document = source.yaml
    if not isinstance(document, dict):
        raise InputError(f"{source} holds no settings. Write a line for each, like `trials: 32`.")
    given = {key: value for key, value in document.items() if value not in ("", "~", "null")}
    return {key.lower().replace("-", "_"): value for key, value in given.items()}
