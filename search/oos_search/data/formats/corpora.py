"""The layouts of data sets and libraries: CLINC150, NLP.js and fastText."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, any_has, has_keys, lone_json, shaped
from oos_search.data.labels import multi_label
from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_search.data.tables import TABLES
from oos_trainers.core.rows import Example, Side

SIDES: Final[dict[str, Side]] = {"train": "train", "val": "validation", "test": "test"}
PREFIX: Final = "__label__"
SNIFFED_BYTES: Final = 20_000
_LABEL: Final = re.compile(rf"(?<!\S){PREFIX}(\S*)")


def read_clinc(files: Bundle) -> Export | None:
    """One object holds every split as a list of [text, label] pairs."""
    if not (source := lone_json(files)) or not has_keys(source.json, "train"):
        return None
    train = source.json["train"]
    if not isinstance(train, list) or (train and not isinstance(train[0], list)):
        return None
    return Export({None: _clinc_rows(source)})


def _clinc_rows(source: Source) -> Iterator[Found]:
    sides = {prefix + key: side for key, side in SIDES.items() for prefix in ("", "oos_")}
    for key, side in sides.items():
        for text, label in shaped(source.json.get(key, []), list[tuple[str, str]], source):
            yield Example(text, None if key.startswith("oos_") else label, side)
    yield from Record.model_validate(source.json).unread(str(source), harmless=sides)


class NlpjsIntent(Record):
    intent: str
    utterances: list[str] = []
    tests: list[str] = []


class Domain(Record):
    data: list[NlpjsIntent] = []
    locale: str | None = None


class Corpus(Domain):
    domains: list[Domain] = []


def read_nlpjs(files: Bundle) -> Export | None:
    """The intent `None` is out of scope, and `tests` are test rows."""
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
            by_locale[domain.locale or corpus.locale] += _nlpjs_rows(intent, source)
    return Export(by_locale, corpus.locale)


def _nlpjs_rows(intent: NlpjsIntent, source: Source) -> Iterator[Found]:
    label = None if intent.intent == "None" else intent.intent
    yield from (Example(text, label) for text in intent.utterances)
    yield from (Example(text, label, "test") for text in intent.tests)
    yield from intent.unread(f"{source}, intent {intent.intent}", harmless=["answers", "actions"])


def read_fasttext(files: Bundle) -> Export | None:
    """Each line has a text and a word `__label__NAME`."""
    if len(files) != 1:
        return None
    [source] = files.values()
    start = source.content[:SNIFFED_BYTES].decode("utf-8-sig", "replace").splitlines()
    lines = [line for line in start if line.strip() and not line.startswith("#")]
    if source.suffix in TABLES:  # A real table's cells may hold such labels too.
        is_fasttext = bool(lines) and all(
            re.match(rf"{PREFIX}[^\s,;|]+ ", line) for line in lines[:3]
        )
    else:
        is_fasttext = 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines)
    return Export({None: _fasttext_rows(source)}) if is_fasttext else None


def _fasttext_rows(source: Source) -> Iterator[Found]:
    for number, line in source.lines():
        labels, place = set(_LABEL.findall(line)), f"{source}, line {number}"
        # Some well-known sets put a comma between the label and the text.
        text = _LABEL.sub("", line).strip().removeprefix(", ")
        if len(labels) > 1:
            raise multi_label(place)
        if labels and PREFIX not in text:
            yield Example(text, labels.pop().removesuffix(","))
        elif labels or not line.startswith("#"):
            yield PassedOver(place, f"with no {PREFIX} word of its own", line)
