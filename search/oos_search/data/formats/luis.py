"""A Microsoft LUIS app. The intent `None` is out of scope, and patterns are ignored."""

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, has_keys, lone_json, shaped
from oos_trainers.core.examples import Example


class Utterance(Record):
    text: str
    intent: str

    @property
    def label(self) -> str | None:
        return None if self.intent == "None" else self.intent


class App(Record):
    culture: str | None = None
    utterances: list[Utterance] = []


def read_luis(files: Bundle) -> Export | None:
    if not (source := lone_json(files)) or not has_keys(source.json, "luis_schema_version"):
        return None
    app = shaped(source.json, App, source)
    return Export({app.culture: [Example(row.text, row.label) for row in app.utterances]})
