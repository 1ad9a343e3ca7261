"""An Azure CLU project, or its bare list of utterances. The intent `None` is out of scope."""

from collections import defaultdict
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats import luis
from oos_search.data.formats.base import Export, Record, has_keys, lone_json, shaped
from oos_trainers.core.examples import Example, Side

UTTERANCE_KEYS: Final = {"text", "intent", "language", "dataset", "entities"}


class Utterance(luis.Utterance):
    language: str | None = None
    dataset: str | None = None

    @property
    def side(self) -> Side | None:
        return "test" if (self.dataset or "").casefold() == "test" else None


class Assets(Record):
    utterances: list[Utterance] | None = None


class Metadata(Record):
    language: str | None = None


class Project(Record):
    assets: Assets
    metadata: Metadata = Metadata()


def read_clu(files: Bundle) -> Export | None:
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
