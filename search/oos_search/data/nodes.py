"""Finds values in a JSON or YAML document by their paths, such as `intents[].name`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Final, Self

from oos_search.data import limits
from oos_search.data.passed_over import PassedOver
from oos_search.data.source import Source
from oos_trainers.core.labels import folded, is_one_slip_from
from oos_trainers.errors import InputError

NAMING_KEYS: Final = ("intent", "tag", "name")


@dataclass(slots=True)
class Node:
    """A value with its place. A key may have any case, but must not be misspelt.

    A misspelt key would make an optional value look empty, and its rows would be lost. No error
    quotes a value, because exports can contain credentials.
    """

    value: Any
    source: Source
    parent: "Node | None" = None
    key: str = ""
    _read: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(source.json if source.suffix == ".json" else source.yaml, source)

    def __getitem__(self, key: str) -> "Node":
        """A key that is missing has the value None."""
        if not self.value:
            return Node(None, self.source, self, key)
        if not isinstance(self.value, dict):
            raise self.error("expected an object")
        found = key if key in self.value else self._spelling_of(key)
        self._read += (found,)
        return Node(self.value.get(found), self.source, self, found)

    def each(self, path: str) -> list["Node"]:
        """The values at a path, in which `[]` stands for each item of a list."""
        nodes = [self]
        for step in filter(None, path.replace("[]", ".[]").split(".")):
            nodes = [each for n in nodes for each in (n._items() if step == "[]" else [n[step]])]
        return nodes

    def has(self, path: str) -> bool:
        """Whether any value is at a path. It raises nothing, as the file may be in any layout."""
        values = [self.value]
        for step in filter(None, path.replace("[]", ".[]").split(".")):
            if step == "[]":
                values = [item for each in values if isinstance(each, list) for item in each]
            else:
                objects = (each for each in values if isinstance(each, dict))
                values = [each[k] for each in objects for k in each if k.lower() == step.lower()]
        return bool(values)

    def text(self, default: str | None = None) -> str:
        """With no `default`, the value must be there."""
        if not isinstance(found := default if self.value is None else self.value, str):
            raise self.error("a text is missing" if found is None else "expected a text")
        return found

    def texts(self, path: str) -> list[str]:
        """An item of a list may be a text, or an object with a `text`."""
        nodes = self.each(path)
        return [(n["text"] if isinstance(n.value, dict) else n).text() for n in nodes]

    @property
    def is_true(self) -> bool:
        return str(self.value).lower() in ("true", "1")

    def unread(self, harmless: Collection[str] = (), owner: str = "") -> Iterator[PassedOver]:
        """The keys that nobody asked for, and that hold a list or several lines, as texts would."""
        place = f"{self.source}, intent {owner}" if owner else str(self.source)
        for key, value in self.value.items() if isinstance(self.value, dict) else ():
            holds_texts = isinstance(value, list) or (isinstance(value, str) and "\n" in value)
            if value and holds_texts and key not in self._read and key not in harmless:
                yield PassedOver(place, "under an unknown key", key)

    def error(self, fault: str) -> InputError:
        place = ".".join(node.key for node in reversed([*self.lineage()]) if node.key)
        return InputError(
            f"{self.source}, at {place or 'the top'}: {fault}. Mend it, or export again."
        )

    def lineage(self) -> Iterator["Node"]:
        """This node, and then each that holds it."""
        yield self
        yield from self.parent.lineage() if self.parent else ()

    def _items(self) -> list["Node"]:
        """A lone text counts as a list of one."""
        items = [self.value] if isinstance(self.value, str) and self.value else self.value or []
        if not isinstance(items, list):
            raise self.error("expected a list")
        limits.ROWS.check(len(items), self.source)
        return [Node(item, self.source, self, str(at)) for at, item in enumerate(items)]

    def _spelling_of(self, key: str) -> str:
        for other in _keys_like(key, tuple(self.value)):
            if folded(other) == folded(key):
                return other
            if self.value[other]:
                names = (self.value.get(each) for each in NAMING_KEYS)
                owner = next((f" of {name[:40]!r}" for name in names if isinstance(name, str)), "")
                raise self.error(f"the key {other!r}{owner} should be {key!r}")
        return key


@lru_cache(maxsize=1000)
def _keys_like(key: str, keys: tuple[str, ...]) -> list[str]:
    return [other for other in keys if is_one_slip_from(other, key)]
