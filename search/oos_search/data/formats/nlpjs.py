"""An NLP.js corpus. The intent `None` is out of scope, and `tests` are test rows."""

from collections import defaultdict
from collections.abc import Iterator

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, any_has, lone_json, shaped
from oos_search.data.passed_over import Found
from oos_search.data.source import Source
from oos_trainers.core.examples import Example


class Intent(Record):
    intent: str
    utterances: list[str] = []
    tests: list[str] = []


class Domain(Record):
    data: list[Intent] = []
    locale: str | None = None


class Corpus(Domain):
    domains: list[Domain] = []


def read_nlpjs(files: Bundle) -> Export | None:
    if not (source := lone_json(files)) or not isinstance(document := source.json, dict):
        return None
    if not (
        any_has(document.get("data"), "utterances") or any_has(document.get("domains"), "data")
    ):
        return None
    corpus = shaped(document, Corpus, source)
    by_locale: dict[str | None, list[Found]] = defaultdict(list)
    for domain in (corpus, *corpus.domains):
        for intent in domain.data:
            by_locale[domain.locale or corpus.locale] += _rows(intent, source)
    return Export(by_locale, corpus.locale)


def _rows(intent: Intent, source: Source) -> Iterator[Found]:
    label = None if intent.intent == "None" else intent.intent
    yield from (Example(text, label) for text in intent.utterances)
    yield from (Example(text, label, "test") for text in intent.tests)
    yield from intent.unread(f"{source}, intent {intent.intent}", harmless=["answers", "actions"])
