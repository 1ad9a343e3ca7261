"""Rasa's NLU data in JSON, from before Rasa 2."""

from collections.abc import Iterator

from oos_search.data.formats.base import Record, has_keys, shaped
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.rows import Example


class Row(Record):
    text: str
    intent: str | None = None


class Data(Record):
    common_examples: list[Row] = []
    intent_examples: list[Row] = []
    """The earliest releases kept the rows with an intent here."""


def holds_rows(source: Source) -> bool:
    return b'"rasa_nlu_data"' in source.content and has_keys(source.json, "rasa_nlu_data")


def rows(source: Source) -> Iterator[Found]:
    data = shaped(source.json["rasa_nlu_data"], Data, source)
    for number, row in enumerate(data.common_examples + data.intent_examples, start=1):
        if row.intent:
            yield Example(row.text, row.intent)
        else:  # Rasa allows such rows, to teach entities.
            yield PassedOver(f"{source}, example {number}", "with no intent", row.text)
    harmless = ["entity_synonyms", "regex_features", "lookup_tables", "entity_examples"]
    yield from data.unread(str(source), harmless)
