"""Rasa's NLU data in YAML, from Rasa 2 on."""

import io
import re
from collections.abc import Iterator
from typing import Final, Literal

from oos_search.data.formats.base import Record, shaped
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.rows import Example

OTHER_BLOCKS: Final = {"synonym", "regex", "lookup"}


class Phrase(Record):
    text: str


class Block(Record):
    """An entry under `nlu:`. One without an intent lists synonyms or patterns."""

    intent: str | None = None
    examples: str | list[Phrase | str] = ""


class Document(Record):
    nlu: list[Block] | Literal[""] = ""


def has_top_key(source: Source, key: str) -> bool:
    """Look for a key without parsing, because templates in a project may not be valid YAML."""
    return bool(re.search(rf"""(?mi)^ *["']?{key}["']? *:""", source.text))


def holds_rows(source: Source) -> bool:
    return has_top_key(source, "nlu") or bool(
        re.search(r"(?m)^[ -]*intent:.*\n *examples:", source.text)
    )


def rows(source: Source) -> Iterator[Found]:
    document = shaped(source.yaml, Document, source)
    yield from document.unread(
        str(source),
        harmless=["stories", "rules", "intents", "entities", "actions", "pipeline", "policies"],
    )
    for number, block in enumerate(document.nlu or [], start=1):
        if block.intent is None:
            if not OTHER_BLOCKS.intersection(block.model_extra or ()):
                yield PassedOver(f"{source}, entry {number} of nlu", "with no `intent:`")
            continue
        place = f"{source}, intent {block.intent}"
        yield from block.unread(place)
        if isinstance(block.examples, list):
            texts = (each if isinstance(each, str) else each.text for each in block.examples)
            yield from (Example(text, block.intent) for text in texts)
            continue
        for line in map(str.strip, io.StringIO(block.examples, newline="\n")):
            if line.startswith("-"):
                yield Example(line[1:], block.intent)
            elif line and not line.startswith("#"):
                yield PassedOver(place, "with no dash in front", line)
