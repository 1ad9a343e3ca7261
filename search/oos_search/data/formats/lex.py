"""An Amazon Lex V2 bot. A slot's name stands for its value: `at {Time}` is read as `at Time`."""

from collections import defaultdict

from pydantic import Field

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, shaped, with_slot_names
from oos_trainers.core.examples import Example


class Sample(Record):
    utterance: str


class Intent(Record):
    name: str
    samples: list[Sample] | None = Field(None, alias="sampleUtterances")


def read_lex(files: Bundle) -> Export | None:
    by_locale: dict[str | None, list[Example]] = defaultdict(list)
    for path, source in files.items():
        if path.match("Intents/*/Intent.json"):
            intent = shaped(source.json, Intent, source)
            by_locale[path.parents[2].name or None] += [
                Example(with_slot_names(sample.utterance), intent.name)
                for sample in intent.samples or []
            ]
    return Export(by_locale, default_language="en_US") if by_locale else None
