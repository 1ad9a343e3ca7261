"""Rasa's NLU data in YAML, from Rasa 2 on."""

import io
import re
from collections.abc import Iterator
from typing import Final

from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.rows import Example

OTHER_KEYS: Final = ("stories", "rules", "intents", "entities", "actions", "pipeline", "policies")
OTHER_BLOCKS: Final = {"synonym", "regex", "lookup"}


def has_top_key(source: Source, key: str) -> bool:
    """Look for a key without parsing, because templates in a project may not be valid YAML."""
    return bool(re.search(rf"""(?mi)^ *["']?{key}["']? *:""", source.text))


def holds_rows(source: Source) -> bool:
    return has_top_key(source, "nlu") or bool(
        re.search(r"(?m)^[ -]*intent:.*\n *examples:", source.text)
    )


def rows(source: Source) -> Iterator[Found]:
    document = Node.of(source)
    blocks = document.each("nlu[]")
    yield from document.unread(OTHER_KEYS)
    for number, block in enumerate(blocks, start=1):
        if block["intent"].value is None:
            if not any(map(block.has, OTHER_BLOCKS)):
                yield PassedOver(f"{source}, entry {number} of nlu", "with no `intent:`")
            continue
        intent, examples = block["intent"].text(), block["examples"]
        yield from block.unread(owner=intent)
        if isinstance(examples.value, list):
            yield from (Example(text, intent) for text in examples.texts("[]"))
            continue
        for line in map(str.strip, io.StringIO(examples.text(""), newline="\n")):
            if line.startswith("-"):
                yield Example(line[1:], intent)
            elif line and not line.startswith("#"):
                yield PassedOver(f"{source}, intent {intent}", "with no dash in front", line)
