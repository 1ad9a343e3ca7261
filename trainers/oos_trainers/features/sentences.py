"""Cuts a message into sentences, and a sentence into two clauses."""

import re
from collections.abc import Iterator
from typing import Final

from icu4py.breakers import SentenceBreaker

LONG_SENTENCE: Final = 600
MIN_CLAUSE_CHARACTERS: Final = 8
MAX_CLAUSE_CUTS: Final = 2

_DATE: Final = r"(?:\b20\d\d\b|\d:\d\d)"
_HEADER: Final = r"[^\n:]{2,12}: "
_QUOTED_LINE: Final = re.compile(rf"^(?:(?=.{{,200}}{_DATE}).{{,200}}:\n{{1,2}})?>.*", re.MULTILINE)
"""A line that starts with ">", with the "On 3 May 2026, Kim wrote:" before it."""
_EARLIER_MAIL: Final = re.compile(
    rf"\n(?:-- \n|(?:-{{3,}}[^\n-]{{5,40}}-{{3,}}|_{{10,80}})\n(?={_HEADER})"
    rf"|(?=.{{,200}}{_DATE})(?=.{{,200}}@).{{,200}}:\n"
    rf"|{_HEADER}(?=.{{,200}}@).{{,200}}\n(?={_HEADER}.{{,200}}{_DATE})(?:{_HEADER}.{{,200}}\n){{3}})"
)
"""What mail programs put above a signature or an earlier mail, in any language."""
_WRAPPED_LINE: Final = re.compile(r"\n(?<=[^\n]{50}[^\n,.!?:]\n)(?=[a-z])")
_AFTER_FULL_STOP: Final = re.compile(r"(?<=[^\s.]{2}\. )[^\W\d]")
_COLON: Final = re.compile(r"(?<=[^\n:]{20}\D:) ")
"""A colon after a word or two only gives the subject, as in "Excel: how do I sort?"."""
_PLAIN: Final = re.compile(r"[\w ,'\u2019-]*+[.?! ]*+")
"""Such a text has no break, and setting ICU up would take a twentieth of its answer's time."""
_WINDOW: Final = re.compile(r".{1,300}(?: |$)|.{300}")
_CONJUNCTIONS: Final = "and|also|plus|then|&|und|et|y|e|en|og|och|ve|và|dan|и"
_CLAUSE_BREAK: Final = re.compile(
    rf"(?:[,;] |,? (?:{_CONJUNCTIONS}) )(?:(?:{_CONJUNCTIONS}),? )*|[\uff0c\uff1b\u060c]",
    re.IGNORECASE,
)


def without_quotes(message: str) -> str:
    """Drop quoted replies and what follows a signature's mark, unless there is nothing else."""
    if "\n" not in message:
        return message
    message = message.replace("\r\n", "\n")
    own = _QUOTED_LINE.sub("", _EARLIER_MAIL.split(message, maxsplit=1)[0])
    return own if any(map(str.isalnum, own)) else message


def sentences(message: str) -> Iterator[str]:
    """Split at ICU's sentence breaks, and at colons. A text with no breaks is cut into windows."""
    # ICU breaks at every new line, and after a full stop only before a capital. It is shown a text
    # of the same length that has the breaks where people mean them.
    shown = _COLON.sub("\n", _AFTER_FULL_STOP.sub("A", _WRAPPED_LINE.sub(" ", message)))
    end, is_plain = 0, _PLAIN.fullmatch(shown)
    for piece in [shown] if is_plain else SentenceBreaker(shown, "en@ss=standard"):
        start, end = end, end + len(piece)
        sentence = " ".join(message[start:end].split())
        if len(sentence) > LONG_SENTENCE:
            yield from map(str.strip, _WINDOW.findall(sentence))
        elif sentence:
            yield sentence


def clause_pairs(sentence: str) -> list[tuple[str, str]]:
    """The most even ways to cut a sentence in two, at a comma or a conjunction."""
    pairs = [
        (sentence[: cut.start()], sentence[cut.end() :]) for cut in _CLAUSE_BREAK.finditer(sentence)
    ]
    usable = [pair for pair in pairs if min(len(p.encode()) for p in pair) >= MIN_CLAUSE_CHARACTERS]
    return sorted(usable, key=lambda pair: abs(len(pair[0]) - len(pair[1])))[:MAX_CLAUSE_CUTS]
