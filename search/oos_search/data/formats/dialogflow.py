"""A Dialogflow ES agent. The phrases of its fallback intents are out of scope."""

import re
from collections import defaultdict

from pydantic import BaseModel, Field

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, shaped
from oos_trainers.core.examples import Example
from oos_trainers.errors import InputError


class Part(BaseModel):
    text: str = ""


class Phrase(BaseModel):
    data: list[Part] = []


class Intent(BaseModel):
    name: str
    is_fallback: bool = Field(False, alias="fallbackIntent")
    phrases: list[Phrase] = Field([], alias="userSays")
    """Only old exports keep phrases here. Newer ones have separate `_usersays_` files."""

    def examples(self, phrases: list[Phrase]) -> list[Example]:
        label = None if self.is_fallback else self.name
        return [Example("".join(part.text for part in phrase.data), label) for phrase in phrases]


class Agent(BaseModel):
    language: str = "en"


def read_dialogflow(files: Bundle) -> Export | None:
    agents = {p.parent: source for p, source in files.items() if p.name == "agent.json"}
    roots = [root for root in agents if any(path.parent == root / "intents" for path in files)]
    if not roots:
        return None
    if len(roots) > 1:
        raise InputError(f"{agents[roots[0]]} and {agents[roots[1]]} are two agents. Give one.")
    default = shaped(agents[roots[0]].json, Agent, agents[roots[0]]).language.lower()
    sources = {p.stem: s for p, s in files.items() if p.parent == roots[0] / "intents"}

    by_language: dict[str | None, list[Example]] = defaultdict(list)
    for stem, source in sources.items():
        match = re.fullmatch(r"(?P<intent>.*)_usersays_(?P<language>[\w-]+)", stem)
        if match and match["intent"] not in sources:
            raise InputError(f"{source} has no {match['intent']}.json beside it. Export again.")
        intent_file = sources[match["intent"]] if match else source
        intent = shaped(intent_file.json, Intent, intent_file)
        phrases = shaped(source.json, list[Phrase], source) if match else intent.phrases
        by_language[match["language"].lower() if match else default] += intent.examples(phrases)
    return Export(by_language, default)
