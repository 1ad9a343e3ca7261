"""Rasa NLU YAML: a file, or a project's folder. Entities keep their text and lose their mark-up."""

import re
from collections.abc import Iterator
from typing import Final, Literal

from pydantic import BaseModel

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, shaped
from oos_search.data.source import Source
from oos_trainers.core.examples import Example

ENTITY: Final = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]*\}|\[\s*(?:\{[^{}]*\}[\s,]*)+\])")
NOT_TRAINED: Final = {"tests", "train_test_split"}


class Phrase(BaseModel):
    text: str


class Block(BaseModel):
    """An entry under `nlu:`. One without an intent lists synonyms or patterns."""

    intent: str | None = None
    examples: str | list[Phrase | str] = ""

    def texts(self) -> Iterator[str]:
        if isinstance(self.examples, str):
            return (line[1] for line in re.finditer(r"(?m)^[ \t]*-(.*)", self.examples))
        return (each if isinstance(each, str) else each.text for each in self.examples)


class Document(BaseModel):
    nlu: list[Block] | Literal[""] = ""
    language: str | None = None
    """The language, which only the project's `config.yml` gives."""


def read_rasa(files: Bundle) -> Export | None:
    yamls = {path: source for path, source in files.items() if source.suffix in (".yml", ".yaml")}
    # Rasa trains only on the `data` folder. Other folders hold test rows and copies.
    with_rows = {
        path: source
        for path, source in yamls.items()
        if not NOT_TRAINED.intersection(path.parts) and _has_key(source, "nlu")
    }
    if not with_rows:
        return None
    training = [source for path, source in with_rows.items() if "data" in path.parts[:2]]
    configs = (s for path, s in yamls.items() if path.stem == "config" and _has_key(s, "language"))
    language = next((shaped(config.yaml, Document, config).language for config in configs), None)
    examples = (
        Example(ENTITY.sub(r"\1", text), block.intent)
        for source in training or with_rows.values()
        for block in shaped(source.yaml, Document, source).nlu or []
        if block.intent is not None
        for text in block.texts()
    )
    return Export({language or None: examples})


def _has_key(source: Source, key: str) -> bool:
    """Look for a key without parsing, because templates in a project may not be valid YAML."""
    return bool(re.search(rf"""(?m)^ *["']?{key}["']? *:""", source.text))
