"""A Dialogflow CX agent in JSON. The phrases of its fallback intents are out of scope."""

from collections import defaultdict

from pydantic import Field

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, shaped
from oos_search.data.formats.dialogflow import Part, agent_in, with_root_phrases
from oos_trainers.core.rows import Example
from oos_trainers.errors import InputError


class Phrase(Record):
    parts: list[Part] = []


class Phrases(Record):
    phrases: list[Phrase] = Field([], alias="trainingPhrases")


class Intent(Record):
    name: str = Field(alias="displayName")
    is_fallback: bool = Field(False, alias="isFallback")


class Agent(Record):
    language: str = Field("en", alias="defaultLanguageCode")


def read_dialogflow_cx(files: Bundle) -> Export | None:
    if not (found := agent_in(files, "intents/*/trainingPhrases/*.json")):
        return None
    root, agent = found
    intent_files = {p.parent: s for p, s in files.items() if p.match("intents/*/*.json")}
    by_language: dict[str | None, list[Example]] = defaultdict(list)
    for path, source in files.items():
        if path.match("intents/*/trainingPhrases/*.json") and path.parents[3] == root:
            if not (intent_file := intent_files.get(path.parents[1])):
                raise InputError(f"{source} has no intent's file above it. Export again.")
            intent = shaped(intent_file.json, Intent, intent_file)
            label = None if intent.is_fallback else intent.name
            by_language[path.stem.lower()] += [
                Example("".join(part.text for part in phrase.parts), label)
                for phrase in shaped(source.json, Phrases, source).phrases
            ]
    return Export(with_root_phrases(by_language), shaped(agent.json, Agent, agent).language.lower())
