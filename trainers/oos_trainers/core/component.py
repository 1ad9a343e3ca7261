"""Fitted objects that can be stored without pickle."""

import dataclasses
import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Final, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from oos_trainers.core.kinds import MODULE_OF_KIND

Arrays: TypeAlias = dict[str, NDArray[Any]]

_CLASS_OF_KIND: Final[dict[str, type["Component"]]] = {}


@dataclasses.dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are arrays, JSON scalars, components, or tuples of these.

    A subclass names its `kind`, and is listed in `kinds.py`. The kind and the names of the fields
    are written to saved models. So a new field needs a default, and a renamed one needs an entry
    in `stored_names`.
    """

    kind: ClassVar[str]
    stored_names: ClassVar[Mapping[str, str]] = {}
    """The name that a field has in files, where that differs from its name in the code."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            cls.kind = kind
            _CLASS_OF_KIND[kind] = cls

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> Self:
        """Build it from stored fields. A subclass overrides this to read an older layout."""
        renamed = {stored: name for name, stored in cls.stored_names.items()}
        return cls(**{renamed.get(name, name): value for name, value in fields.items()})


ComponentT = TypeVar("ComponentT", bound=Component)


def write_component(component: Component, path: Path) -> None:
    """Write one safetensors file. Its header describes, in JSON, where each array belongs."""
    arrays: Arrays = {}
    tree = _flatten(component, arrays)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    path.write_bytes(save(arrays, metadata={"tree": json.dumps(tree)}))


def read_component(path: Path, expected: type[ComponentT]) -> ComponentT:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
        component = _rebuild(json.loads(file.metadata()["tree"]), arrays)
    if not isinstance(component, expected):
        raise ValueError(f"{path.name} holds no {expected.__name__}")
    return component


def stored_kind(path: Path) -> str:
    with safe_open(path, framework="numpy") as file:
        return str(json.loads(file.metadata()["tree"])["kind"])


def build_component(kind: str, stored_fields: Mapping[str, object]) -> Component:
    """Build a component from its stored fields, importing only the module that defines `kind`."""
    if kind not in _CLASS_OF_KIND:
        import_module(f"oos_trainers.{MODULE_OF_KIND[kind]}")
    return _CLASS_OF_KIND[kind].from_stored(dict(stored_fields))


def _flatten(value: object, arrays: Arrays) -> object:
    if isinstance(value, Component):
        names = (field.name for field in dataclasses.fields(value))
        fields = {value.stored_names.get(n, n): _flatten(getattr(value, n), arrays) for n in names}
        return {"kind": value.kind, "fields": fields}
    if isinstance(value, np.ndarray):
        # An array that two components share is written once.
        name = next((name for name, known in arrays.items() if known is value), str(len(arrays)))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_flatten(item, arrays) for item in value]
    return value


def _rebuild(tree: object, arrays: Arrays) -> object:
    match tree:
        case {"kind": kind, "fields": fields}:
            return build_component(kind, {n: _rebuild(f, arrays) for n, f in fields.items()})
        case {"array": name}:
            return arrays[name]
        case list():
            return tuple(_rebuild(item, arrays) for item in tree)
        case _:
            return tree
