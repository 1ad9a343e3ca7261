"""Fitted objects that can be stored without pickle."""

import dataclasses
import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Final, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from oos_trainers.core.files import write_atomically
from oos_trainers.core.kinds import MODULE_OF_KIND

FORMAT: Final = 6
Arrays: TypeAlias = dict[str, NDArray[Any]]

_CLASS_OF_KIND: Final[dict[str, type["Component"]]] = {}


@dataclasses.dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are arrays, JSON values, components, or tuples of these.

    A subclass names its `kind`, and is listed in `kinds.py`. The kind and the names of the fields
    are written to saved models, so a change to them needs a step in `model/migrations/`.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            cls.kind = kind
            _CLASS_OF_KIND[kind] = cls


ComponentT = TypeVar("ComponentT", bound=Component)


@dataclasses.dataclass(eq=False)
class Stored:
    """A component as a file describes it, before it is built."""

    kind: str
    fields: dict[str, Any]


def write_component(component: Component, path: Path) -> None:
    """Write one safetensors file. Its header describes, in JSON, where each array belongs.

    An array or a component that several others share is written once, and is shared when read.
    """
    arrays: Arrays = {}
    numbers: dict[int, str] = {}

    def flatten(value: object) -> object:
        if not isinstance(value, Component | np.ndarray):
            return list(map(flatten, value)) if isinstance(value, tuple) else value
        is_new, number = id(value) not in numbers, numbers.setdefault(id(value), str(len(numbers)))
        if isinstance(value, np.ndarray):
            arrays[number] = np.ascontiguousarray(value)
            return {"array": number}
        if not is_new:
            return {"same_as": number}
        fields = {f.name: flatten(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"kind": value.kind, "number": number, "fields": fields}

    # One key, because safetensors writes several in a random order.
    header = json.dumps({"format": FORMAT, "root": flatten(component)})
    write_atomically(path, save(arrays, metadata={"tree": header}))


def read_component(
    path: Path, expected: type[ComponentT], migrate: Callable[[Stored, int], Stored]
) -> ComponentT:
    """`migrate` is given the file's tree with its format, and returns one of today's."""
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
        header = json.loads(file.metadata()["tree"])
    stored = _parsed(header.get("root", header), arrays, {})
    component = _built(migrate(stored, header.get("format", 3)), {})
    if not isinstance(component, expected):
        raise ValueError(f"{path.name} holds no {expected.__name__}")
    return component


def _parsed(tree: object, arrays: Arrays, by_number: dict[object, Stored]) -> Any:
    match tree:
        case {"kind": str(kind), "fields": fields, **rest}:
            stored = Stored(kind, {n: _parsed(f, arrays, by_number) for n, f in fields.items()})
            by_number[rest.get("number")] = stored
            return stored
        case {"same_as": str(number)}:
            return by_number[number]
        case {"array": str(name)}:
            return arrays[name]
        case list():
            return tuple(_parsed(item, arrays, by_number) for item in tree)
        case _:
            return tree


def _built(value: object, built: dict[Stored, Component]) -> object:
    """Build the components, importing only the modules that define their kinds."""
    if not isinstance(value, Stored):
        return tuple(_built(item, built) for item in value) if isinstance(value, tuple) else value
    if value not in built:
        import_module(f"oos_trainers.{MODULE_OF_KIND[value.kind]}")
        fields = {name: _built(field, built) for name, field in value.fields.items()}
        built[value] = _CLASS_OF_KIND[value.kind](**fields)
    return built[value]
