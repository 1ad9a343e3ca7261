"""Rasa's NLU data in Markdown, from before Rasa 2."""

import re
from collections.abc import Iterator
from typing import Final

from oos_search.data.passed_over import Found, PassedOver
from oos_search.data.source import Source
from oos_trainers.core.rows import Example
from oos_trainers.errors import InputError

_HEADING: Final = re.compile(r"#+\s*(?P<kind>[^:]*?)\s*(?::\s*(?P<name>.*))?")
_COMMENT: Final = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
OTHER_SECTIONS: Final = {"synonym", "regex", "lookup"}


def holds_rows(source: Source) -> bool:
    # It looks at the bytes, because a project's other Markdown files need not be UTF-8.
    heading = rb"(?i)(?:^|[\r\n])(?:\xef\xbb\xbf)?[ \t]*#+[ \t]*intent[ \t]*:"
    return bool(re.search(heading, source.content))


def rows(source: Source) -> Iterator[Found]:
    if source.text.rfind("<!--") > source.text.rfind("-->"):
        raise InputError(f"{source} has a comment that never ends. Close it with -->.")
    # A comment leaves its line breaks, so that the lines keep their numbers.
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source.text)
    kind, name = "", ""
    for number, line in Source(source.location, text.encode()).lines():
        place = f"{source}, line {number}"
        if heading := _HEADING.fullmatch(line):
            kind, name = heading["kind"].casefold(), heading["name"] or ""
        elif kind == "intent" and line[0] in "-*+":
            yield Example(line[1:], name)
        elif kind == "intent":
            yield PassedOver(place, "with no dash in front", line)
        elif kind not in OTHER_SECTIONS or "intent" in line.casefold()[:10]:
            yield PassedOver(place, "under no `## intent:` heading", line)
