"""A Dialogflow ES agent. The phrases of its fallback intents are out of scope."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Final

from pydantic import Field

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, shaped
from oos_search.data.source import Source
from oos_trainers.core.rows import Example
from oos_trainers.errors import InputError

_ENTITY: Final = re.compile(r"(?<!\w)@(?:sys\.)?([\w-]+)(?::([\w-]+))?")


class Part(Record):
    text: str = ""


class Phrase(Record):
    data: list[Part] = []
    is_template: bool = Field(False, alias="isTemplate")

    @property
    def text(self) -> str:
        """A template names entities, as `@sys.date:day` does. The parameter's name stands in."""
        text = "".join(part.text for part in self.data)
        return _ENTITY.sub(lambda name: name[2] or name[1], text) if self.is_template else text


class Intent(Record):
    name: str
    is_fallback: bool = Field(False, alias="fallbackIntent")
    phrases: list[Phrase] = Field([], alias="userSays")
    """Only old exports keep phrases here. Newer ones have separate `_usersays_` files."""

    def examples(self, phrases: list[Phrase]) -> list[Example]:
        label = None if self.is_fallback else self.name
        return [Example(phrase.text, label) for phrase in phrases]


class Agent(Record):
    language: str = "en"


def read_dialogflow(files: Bundle) -> Export | None:
    if not (found := agent_in(files, "intents/*.json")):
        return None
    root, agent = found
    default = shaped(agent.json, Agent, agent).language.lower()
    sources = {
        p.stem: s for p, s in files.items() if p.parent == root / "intents" and s.suffix == ".json"
    }

    by_language: dict[str | None, list[Example]] = defaultdict(list)
    lowered = set(map(str.lower, sources))
    for stem, source in sources.items():
        match = re.fullmatch(r"(?P<intent>.*)_usersays_(?P<language>[\w-]+)", stem)
        if match and match["intent"] not in sources:
            raise InputError(f"{source} has no {match['intent']}.json beside it. Export again.")
        intent_file = sources[match["intent"]] if match else source
        intent = shaped(intent_file.json, Intent, intent_file)
        if not match and f"{stem}_usersays_{default}".lower() in lowered:
            continue  # The phrases in the intent's own file are an older copy.
        phrases = shaped(source.json, list[Phrase], source) if match else intent.phrases
        by_language[match["language"].lower() if match else default] += intent.examples(phrases)
    return Export(with_root_phrases(by_language), default)


def agent_in(files: Bundle, pattern: str) -> tuple[PurePosixPath, Source] | None:
    """Find the one `agent.json` beside which some file matches `pattern`, and its folder."""
    depth = pattern.count("/")
    roots = {path.parents[depth] for path in files if path.match(pattern)}
    agents = [
        (p.parent, s) for p, s in files.items() if p.name == "agent.json" and p.parent in roots
    ]
    if len(agents) > 1:
        raise InputError(f"{agents[0][1]} and {agents[1][1]} are two agents. Give one.")
    return next(iter(agents), None)


def with_root_phrases(
    by_language: dict[str | None, list[Example]],
) -> dict[str | None, list[Example]]:
    """A locale such as en-GB only customises its root language, so it has that one's phrases too.

    Google lists the Chinese locales and pt-BR as languages with no common root.
    """
    merged = dict(by_language)
    for language, own in by_language.items():
        root = (language or "").partition("-")[0]
        if root not in (language, "zh", "pt") and (shared := by_language.get(root)):
            known = set(shared)
            merged[language] = shared + [row for row in own if row not in known]
    return merged
