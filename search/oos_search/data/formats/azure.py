"""Azure's exports: a LUIS app and a CLU project. In both, the intent `None` is out of scope."""

from collections import defaultdict
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, has_keys, lone_json, shaped
from oos_trainers.core.rows import Example, Side

UTTERANCE_KEYS: Final = {"text", "intent", "language", "dataset", "entities"}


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
    """Patterns are ignored."""
    if not (source := lone_json(files)) or not has_keys(source.json, "luis_schema_version"):
        return None
    app = shaped(source.json, App, source)
    return Export({app.culture: [Example(row.text, row.label) for row in app.utterances]})


class CluUtterance(Utterance):
    language: str | None = None
    dataset: str | None = None

    @property
    def side(self) -> Side | None:
        return "test" if (self.dataset or "").casefold() == "test" else None


class Assets(Record):
    utterances: list[CluUtterance] | None = None


class Metadata(Record):
    language: str | None = None


class Project(Record):
    assets: Assets
    metadata: Metadata = Metadata()


def read_clu(files: Bundle) -> Export | None:
    """Read a project, or its bare list of utterances."""
    if not (source := lone_json(files)):
        return None
    if has_keys(source.json, "projectFileVersion", "assets"):
        project = shaped(source.json, Project, source)
    elif _is_utterance_list(source.json):
        project = shaped({"assets": {"utterances": source.json}}, Project, source)
    else:
        return None
    by_language: dict[str | None, list[Example]] = defaultdict(list)
    for row in project.assets.utterances or []:
        language = row.language or project.metadata.language
        by_language[language and language.lower()].append(Example(row.text, row.label, row.side))
    return Export(by_language, project.metadata.language)


def _is_utterance_list(document: object) -> bool:
    """Tell whether `document` is a bare list of CLU utterances.

    An ordinary table may also have a text, an intent and a language, and `None` as a real label, so
    some row must have a field that is specific to CLU.
    """
    return (
        isinstance(document, list)
        and all(
            has_keys(row, "text", "intent") and row.keys() <= UTTERANCE_KEYS for row in document
        )
        and any("entities" in row or row.get("dataset") in ("Train", "Test") for row in document)
    )
