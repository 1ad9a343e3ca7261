"""JSON and YAML files that list intents, each with a name, texts and perhaps a description."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final

from pydantic import create_model

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Record, any_has, shaped
from oos_search.data.passed_over import NOTHING_TO_LEARN, Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example


class _Text(Record):
    text: str


@dataclass(frozen=True)
class IntentList:
    """The keys of the list, unless it is the whole file, and of an intent's name and texts."""

    under: str
    label: str
    texts: str
    without: tuple[str, ...] = ()
    """Keys that mark another layout."""
    may_only_describe: bool = False

    def __call__(self, files: Bundle) -> Export | None:
        sources = [source for source in files.values() if source.suffix != ".md"]
        if len(sources) != 1 or (source := sources[0]).suffix not in (".json", ".yml", ".yaml"):
            return None
        document = source.json if source.suffix == ".json" else source.yaml
        document = {self.under: document} if isinstance(document, list) else document
        intents = document.get(self.under) if isinstance(document, dict) else None
        content = (self.texts, "description") if self.may_only_describe else (self.texts,)
        if (
            any_has(intents, self.label)
            and any_has(intents, *content)
            and not any_has(intents, *self.without)
        ):
            return Export({None: self._rows(document, source)})
        return None

    def _rows(self, document: object, source: Source) -> Iterator[Found]:
        found = shaped(document, self._shape, source)
        for intent in getattr(found, self.under):
            name, texts = getattr(intent, self.label), getattr(intent, self.texts) or []
            for each in [texts] if isinstance(texts, str) else texts:
                yield Example(each if isinstance(each, str) else each.text, name)
            if (intent.description or "").strip():
                yield Example(intent.description, name, origin=Origin.DESCRIPTION)
            elif not texts:
                yield PassedOver(str(source), NOTHING_TO_LEARN, name)
        yield from found.unread(str(source), harmless=["entities"])

    @cached_property
    def _shape(self) -> type[Record]:
        fields: dict[str, Any] = {
            self.label: (str, ...),
            self.texts: (list[str | _Text] | str | None, None),
            "description": (str | None, None),
        }
        intents: Any = list[create_model("Intent", __base__=Record, **fields)]  # type: ignore[misc]
        listed: dict[str, Any] = {self.under: (intents, ...)}
        return create_model("Intents", __base__=Record, **listed)


INTENT_LISTS: Final = {
    "semantic-router": IntentList("routes", "name", "utterances", without=("examples",)),
    "named-examples": IntentList(
        "intents",
        "name",
        "examples",
        ("tag", "intent", "text", "utterances"),
        may_only_describe=True,
    ),
    "tag-patterns": IntentList("intents", "tag", "patterns"),
}
