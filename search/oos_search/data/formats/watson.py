"""An IBM Watson Assistant workspace or skill. Counterexamples are out of scope."""

from collections import Counter
from typing import Any

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, any_has, has_keys, lone_json, shaped
from oos_trainers.core.rows import Example


class Phrase(Record):
    text: str


class Intent(Record):
    intent: str
    examples: list[Phrase] = []


class Action(Record):
    title: str | None = None
    condition: dict[str, Any] | None = None


class Skill(Record):
    language: str | None = None
    intents: list[Intent] = []
    counterexamples: list[Phrase] = []
    actions: list[Action] = []

    def titles(self) -> dict[str, str]:
        """Map the generated intent names of an actions skill to their actions' titles.

        A title is used only if no other action has the same one.
        """
        uses = Counter(action.title for action in self.actions)
        return {
            str(action.condition.get("intent")): action.title
            for action in self.actions
            if action.condition and action.title and uses[action.title] == 1
        }


def read_watson(files: Bundle) -> Export | None:
    if not (source := lone_json(files)):
        return None
    document = source.json
    if has_keys(document, "workspace") and has_keys(document["workspace"], "intents"):
        document = document | document["workspace"]
    if not has_keys(document, "intents") or not _is_skill(document):
        return None
    skill = shaped(document, Skill, source)
    titles = skill.titles()
    examples = [
        Example(phrase.text, titles.get(intent.intent, intent.intent))
        for intent in skill.intents
        for phrase in intent.examples
    ]
    return Export(
        {skill.language: examples + [Example(p.text, None) for p in skill.counterexamples]}
    )


def _is_skill(document: dict[str, Any]) -> bool:
    """Other layouts have a list called `intents` too, but their examples are plain strings."""
    if document.keys() & {"workspace", "workspace_id", "dialog_nodes", "counterexamples"}:
        return True
    intents = document["intents"] if isinstance(document["intents"], list) else []
    return any(has_keys(each, "examples") and any_has(each["examples"], "text") for each in intents)
