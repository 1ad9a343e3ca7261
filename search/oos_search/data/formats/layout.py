"""Reads any export that is a path to its intents, and a path from each to its label and texts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from oos_search.data import limits
from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, lone_document
from oos_search.data.nodes import Node
from oos_search.data.passed_over import NOTHING_TO_LEARN, Found, PassedOver
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example


@dataclass(frozen=True)
class Layout:
    items: str
    """The path to the intents, or to the rows. Where there are several, spaces part them."""
    label: str
    texts: str
    marks: str = ""
    """The paths, one of which shows the layout. By default, it is shown by `label` and `texts`."""
    unless: str = ""
    """The keys of an item that show another layout."""
    files: str = ""
    """If there are many files, a pattern for their paths. Its group `language` is theirs."""
    out_of_scope: str = ""
    language: str = ""
    """The path to an item's language, from the item or from anything that holds it."""
    default_language: str | None = None
    description: str = ""
    may_only_describe: bool = False
    tests: str = ""
    """The path to an item's test texts."""
    split: str = ""
    """The key of an item that says "Test" if it is a test row."""
    markup: Callable[[str], str] = str
    """It takes the markup out of a text."""
    harmless_in_file: Sequence[str] | None = None
    """If they are given, any other list at the top is counted as passed over."""
    harmless_in_item: Sequence[str] | None = None

    def __call__(self, files: Bundle) -> Export | None:
        by_language: dict[str | None, list[Found]] = defaultdict(list)
        documents = [each for each in self._documents(files) if self._is_in(each[0])]
        spellings: dict[str, str] = {}
        for document, of_file in documents:
            for item in self._items(document):
                language = self._language_of(item) or of_file
                language = language and spellings.setdefault(language.lower(), language)
                by_language[language] += self._rows(item)
                limits.ROWS.check(len(by_language[language]), item.source)
            if self.harmless_in_file is not None:
                by_language[of_file] += document.unread(self.harmless_in_file)
        if not documents:
            return None
        return Export(by_language, self._language_of(documents[0][0]) or self.default_language)

    def _documents(self, files: Bundle) -> Iterator[tuple[Node, str | None]]:
        if not self.files:
            yield from [(document, None)] if (document := lone_document(files)) else []
            return
        # Other files of a project need not be valid JSON, so they are not parsed.
        keys = [f'"{path.rpartition(".")[2]}"'.encode() for path in self.marks.split()] or [b""]
        for path, source in files.items():
            if (match := re.search(self.files, str(path))) and any(
                k in source.content for k in keys
            ):
                yield Node.of(source), match["language"]

    def _is_in(self, document: Node) -> bool:
        def items_have(keys: str) -> bool:
            paths = product(self.items.split(), keys.split())
            return any(document.has(f"{items}.{key.removesuffix('[]')}") for items, key in paths)

        if self.marks or self.files:
            return any(map(document.has, self.marks.split() or [""]))
        has_content = items_have(self.texts) or (
            self.may_only_describe and items_have(self.description)
        )
        return items_have(self.label) and has_content and not items_have(self.unless)

    def _items(self, document: Node) -> list[Node]:
        is_list = isinstance(document.value, list)
        paths = (each for each in self.items.split() or [""] if each.startswith("[]") == is_list)
        return [item for path in paths for item in document.each(path)]

    def _language_of(self, item: Node) -> str | None:
        objects = (node for node in item.lineage() if isinstance(node.value, dict))
        found = (
            n.text("")
            for each in objects
            for path in self.language.split()
            for n in each.each(path)
        )
        return next(filter(None, found), None)

    def _rows(self, item: Node) -> Iterator[Found]:
        name, texts = item[self.label].text(), item.texts(self.texts)
        label = None if name and name == self.out_of_scope else name
        is_test = self.split and item[self.split].text("").casefold() == "test"
        yield from (
            Example(self.markup(text), label, "test" if is_test else None) for text in texts
        )
        if self.tests:
            yield from (Example(text, label, "test") for text in item.texts(self.tests))
        if self.description and (description := item[self.description].text("")).strip():
            yield Example(description, label, origin=Origin.DESCRIPTION)
        elif self.description and not texts:
            yield PassedOver(str(item.source), NOTHING_TO_LEARN, name)
        if self.harmless_in_item is not None:
            yield from item.unread(self.harmless_in_item, name)
