"""Fitted things that can be stored without pickle."""

import dataclasses
import json
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

Arrays = dict[str, NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Part:
    """A frozen dataclass whose fields are arrays, JSON scalars, parts, or tuples of these.

    `kind` and the field names are the stored format: a change to either needs a migration.
    """

    kind: ClassVar[str]
    _by_kind: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            cls.kind = kind
            cls._by_kind[kind] = cls


PartT = TypeVar("PartT", bound=Part)


def write_part(part: Part, path: Path) -> None:
    """One safetensors file: the arrays, with the tree that holds them as JSON in its header."""
    arrays: Arrays = {}
    tree = _flatten(part, arrays)
    path.write_bytes(save(arrays, metadata={"tree": json.dumps(tree)}))


def read_part(path: Path, expected: type[PartT]) -> PartT:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
        part = _rebuild(json.loads(file.metadata()["tree"]), arrays)
    if not isinstance(part, expected):
        raise ValueError(f"{path.name} holds no {expected.__name__}")
    return part


def _flatten(value: object, arrays: Arrays) -> object:
    if isinstance(value, Part):
        names = (field.name for field in dataclasses.fields(value))
        fields = {name: _flatten(getattr(value, name), arrays) for name in names}
        return {"kind": value.kind, "fields": fields}
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)
        return {"array": name}
    if isinstance(value, tuple):
        return [_flatten(item, arrays) for item in value]
    return value


def _rebuild(tree: object, arrays: Arrays) -> object:
    match tree:
        case {"kind": kind, "fields": fields}:
            values = {name: _rebuild(field, arrays) for name, field in fields.items()}
            return Part._by_kind[kind](**values)
        case {"array": name}:
            return arrays[name]
        case list():
            return tuple(_rebuild(item, arrays) for item in tree)
        case _:
            return tree
