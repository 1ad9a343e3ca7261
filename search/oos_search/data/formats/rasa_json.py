"""Rasa's NLU data in JSON, from before Rasa 2."""

from collections.abc import Iterator

from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.rows import Example


def holds_rows(source: Source) -> bool:
    return b'"rasa_nlu_data"' in source.content and Node.of(source).has("rasa_nlu_data")


def rows(source: Source) -> Iterator[Found]:
    data = Node.of(source)["rasa_nlu_data"]
    # The earliest releases kept the rows with an intent in the second list.
    found = data.each("common_examples[]") + data.each("intent_examples[]")
    for number, row in enumerate(found, start=1):
        if intent := row["intent"].text(""):
            yield Example(row["text"].text(), intent)
        else:  # Rasa allows such rows, to teach entities.
            yield PassedOver(f"{source}, example {number}", "with no intent", row["text"].text())
    harmless = ["entity_synonyms", "regex_features", "lookup_tables", "entity_examples"]
    yield from data.unread(harmless)
