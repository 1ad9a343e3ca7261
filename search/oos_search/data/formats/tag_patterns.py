"""The `intents.json` of most chatbot tutorials: each intent has a `tag` and `patterns`."""

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, any_has, lone_json, shaped
from oos_trainers.core.examples import Example


class Intent(Record):
    tag: str
    patterns: list[str] | str


class Intents(Record):
    intents: list[Intent]


def read_tag_patterns(files: Bundle) -> Export | None:
    if not (source := lone_json(files)):
        return None
    document = {"intents": source.json} if isinstance(source.json, list) else source.json
    intents = document.get("intents") if isinstance(document, dict) else None
    if not (any_has(intents, "tag") and any_has(intents, "patterns")):
        return None
    examples = (
        Example(text, intent.tag)
        for intent in shaped(document, Intents, source).intents
        for text in ([intent.patterns] if isinstance(intent.patterns, str) else intent.patterns)
    )
    return Export({None: examples})
