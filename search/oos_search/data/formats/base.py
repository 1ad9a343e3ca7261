"""The interface that every export format implements."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from oos_search.data.bundle import Bundle
from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found


@dataclass(frozen=True)
class Export:
    by_language: Mapping[str | None, Iterable[Found]]
    """What was found in each language. The key is None if the export names no language."""
    default_language: str | None = None


Format: TypeAlias = Callable[[Bundle], Export | None]
"""A function that parses one format. It returns None if the files are in another format."""


def lone_document(files: Bundle) -> Node | None:
    sources = [source for source in files.values() if source.suffix != ".md"]
    is_lone = len(sources) == 1 and sources[0].suffix in (".json", ".yml", ".yaml")
    return Node.of(sources[0]) if is_lone else None
