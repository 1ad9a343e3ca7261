"""A Dialogflow agent, ES or CX. The phrases of fallback intents are out of scope."""

import re
from collections import defaultdict
from typing import Final

from oos_search.data.bundle import Bundle, root_in
from oos_search.data.formats.base import Export
from oos_search.data.nodes import Node
from oos_trainers.core.rows import Example
from oos_trainers.errors import InputError

_ENTITY: Final = re.compile(r"(?<!\w)@(?:sys\.)?([\w-]+)(?::([\w-]+))?")


def read_dialogflow(files: Bundle) -> Export | None:
    if not (found := root_in(files, "agent.json", "intents/*.json")):
        return None
    root, agent = found
    default = Node.of(agent)["language"].text("en").lower()
    sources = {
        p.stem: s for p, s in files.items() if p.parent == root / "intents" and s.suffix == ".json"
    }

    by_language: dict[str | None, list[Example]] = defaultdict(list)
    lowered = set(map(str.lower, sources))
    for stem, source in sources.items():
        match = re.fullmatch(r"(?P<intent>.*)_usersays_(?P<language>[\w-]+)", stem)
        if match and match["intent"] not in sources:
            raise InputError(f"{source} has no {match['intent']}.json beside it. Export again.")
        intent = Node.of(sources[match["intent"]] if match else source)
        label = None if intent["fallbackIntent"].is_true else intent["name"].text()
        if not match and f"{stem}_usersays_{default}".lower() in lowered:
            continue  # The phrases in the intent's own file are an older copy.
        # Only old exports keep phrases in the intent's file.
        phrases = Node.of(source).each("[]") if match else intent.each("userSays[]")
        language = match["language"].lower() if match else default
        by_language[language] += (Example(_text_of(phrase, "data"), label) for phrase in phrases)
    return Export(_with_root_phrases(by_language), default)


def read_dialogflow_cx(files: Bundle) -> Export | None:
    if not (found := root_in(files, "agent.json", "intents/*/trainingPhrases/*.json")):
        return None
    root, agent = found
    intent_files = {p.parent: s for p, s in files.items() if p.match("intents/*/*.json")}
    by_language: dict[str | None, list[Example]] = defaultdict(list)
    for path, source in files.items():
        if path.match("intents/*/trainingPhrases/*.json") and path.parents[3] == root:
            if not (intent_file := intent_files.get(path.parents[1])):
                raise InputError(f"{source} has no intent's file above it. Export again.")
            intent, phrases = Node.of(intent_file), Node.of(source).each("trainingPhrases[]")
            label = None if intent["isFallback"].is_true else intent["displayName"].text()
            by_language[path.stem.lower()] += (
                Example(_text_of(p, "parts"), label) for p in phrases
            )
    default = Node.of(agent)["defaultLanguageCode"].text("en").lower()
    return Export(_with_root_phrases(by_language), default)


def _text_of(phrase: Node, parts: str) -> str:
    """A template names entities, as `@sys.date:day` does. The parameter's name stands in."""
    text = "".join(part.text("") for part in phrase.each(f"{parts}[].text"))
    return (
        _ENTITY.sub(lambda name: name[2] or name[1], text) if phrase["isTemplate"].is_true else text
    )


def _with_root_phrases(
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
