"""An IBM Watson Assistant workspace or skill. Counterexamples are out of scope."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, lone_document
from oos_search.data.nodes import Node
from oos_trainers.core.rows import Example

MARKS: Final = ("workspace_id", "dialog_nodes", "counterexamples", "intents[].examples[].text")
"""Other layouts have a list called `intents` too, but their examples are plain strings."""


def read_watson(files: Bundle) -> Export | None:
    if not (top := lone_document(files)):
        return None
    skill = top["workspace"] if top.has("workspace.intents") else top
    if skill is top and not (top.has("intents") and any(map(top.has, MARKS))):
        return None
    return Export({skill["language"].text("") or top["language"].text("") or None: _rows(skill)})


def _rows(skill: Node) -> Iterator[Example]:
    titles = _titles(skill)
    for intent in skill.each("intents[]"):
        name = intent["intent"].text()
        yield from (Example(text, titles.get(name, name)) for text in intent.texts("examples[]"))
    yield from (Example(text, None) for text in skill.texts("counterexamples[]"))


def _titles(skill: Node) -> dict[str, str]:
    """The titles of an actions skill's actions, by their generated intents. Each must be unique."""
    actions = [
        (each["condition"]["intent"].value, each["title"].text(""))
        for each in skill.each("actions[]")
    ]
    uses = Counter(title for _, title in actions)
    return {str(intent): title for intent, title in actions if title and uses[title] == 1}
