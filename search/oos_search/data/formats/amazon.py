"""Amazon's exports: a Lex V2 bot, and an Alexa skill's interaction model.

A slot's name stands for its value: `at {Time}` is read as `at Time`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from pydantic import Field

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, has_keys, shaped, with_slot_names
from oos_search.data.passed_over import Found
from oos_search.data.source import Source
from oos_trainers.core.rows import Example

FALLBACK: Final = "AMAZON.FallbackIntent"
_LOCALE: Final = re.compile(r"(?<![A-Za-z])[a-z]{2}[-_][A-Z]{2}$")


class Sample(Record):
    utterance: str


class LexIntent(Record):
    name: str
    samples: list[Sample] | None = Field(None, alias="sampleUtterances")


def read_lex(files: Bundle) -> Export | None:
    by_locale: dict[str | None, list[Example]] = defaultdict(list)
    for path, source in files.items():
        if path.match("Intents/*/Intent.json"):
            intent = shaped(source.json, LexIntent, source)
            by_locale[path.parents[2].name or None] += [
                Example(with_slot_names(sample.utterance), intent.name)
                for sample in intent.samples or []
            ]
    return Export(by_locale, default_language="en_US") if by_locale else None


class AlexaIntent(Record):
    name: str
    samples: list[str] | None = None


class LanguageModel(Record):
    intents: list[AlexaIntent]


class InteractionModel(Record):
    language_model: LanguageModel = Field(alias="languageModel")


def read_alexa(files: Bundle) -> Export | None:
    """Read one file, or a folder with one for each locale."""
    by_locale: dict[str | None, list[Found]] = defaultdict(list)
    for source in files.values():
        if source.suffix != ".json" or b'"languageModel"' not in source.content:
            continue
        document = source.json
        if has_keys(document, "interactionModel"):
            document = document["interactionModel"]
        if has_keys(document, "languageModel"):
            # Only the file's name tells the locale.
            locale = match[0] if (match := _LOCALE.search(source.stem)) else None
            by_locale[locale] += _rows(shaped(document, InteractionModel, source), source)
    return Export(by_locale, default_language="en-US") if by_locale else None


def _rows(model: InteractionModel, source: Source) -> Iterator[Found]:
    for intent in model.language_model.intents:
        label = None if intent.name == FALLBACK else intent.name
        yield from (Example(with_slot_names(sample), label) for sample in intent.samples or [])
        yield from intent.unread(f"{source}, intent {intent.name}", harmless=["slots"])
