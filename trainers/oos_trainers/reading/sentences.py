"""Cuts a message into sentences, and a sentence into two clauses."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

import numpy as np
from icu4py.breakers import SentenceBreaker

from oos_trainers.reading.message import Message
from oos_trainers.reading.spelling import Speller

MAX_SENTENCES: Final = 20
MAX_CHARACTERS: Final = 1200
"""Of a longer message, only the sentences that are most like the learnt texts are read."""
LONG_SENTENCE: Final = 600
MIN_CLAUSE_CHARACTERS: Final = 8
MAX_CLAUSE_CUTS: Final = 2

_WRAPPED_LINE: Final = re.compile(r"\n(?<=[^\n]{50}[^\n,.!?:]\n)(?=[a-z])")
_FULL_STOP: Final = re.compile(r"(?<!\S)(\S{1,40})\. (?=(\w))")
_ALWAYS_SHORT: Final = re.compile(
    r"\(?(?:(?:\w\.)+\w|[B-DF-HJ-NP-TV-Z]?[b-df-hj-np-tv-xz]{0,4})|.*\."
)
"""Initials, a word with no vowel such as "Mr", or the start of an ellipsis."""
_COLON: Final = re.compile(r"(?<=[^\n:]{20}\D:) ")
"""A colon after a word or two only gives the subject, as in "Excel: how do I sort?"."""
_PLAIN: Final = re.compile(r"[\w ,'\u2019-]*+[.?! ]*+")
"""Such a text has no break, and setting ICU up would take a twentieth of its answer's time."""
_WINDOW: Final = re.compile(r".{1,300}(?: |$)|.{300}")
_CONJUNCTIONS: Final = "and|also|plus|then|&|und|et|y|e|en|og|och|ve|và|dan|и"
_CLAUSE_BREAK: Final = re.compile(
    rf"(?:[,;.] |,? (?:{_CONJUNCTIONS}) )(?:(?:{_CONJUNCTIONS}),? )*|[\uff0c\uff1b\u060c]",
    re.IGNORECASE,
)


def cut_sentences(messages: Sequence[Message], speller: Speller) -> None:
    for message in messages:
        found = dict.fromkeys(sentences(message.body, speller))
        readable = [each for each in found if any(map(str.isalnum, each))]
        message.sentences = _most_familiar(readable, speller) or [message.body[:MAX_CHARACTERS]]


def sentences(text: str, speller: Speller) -> Iterator[str]:
    """Split at ICU's sentence breaks, and at colons. A text with no breaks is cut into windows."""
    # ICU breaks at every new line, and after a full stop only before a capital. It is shown a text
    # of the same length that has the breaks where people mean them.
    shown = _WRAPPED_LINE.sub(" ", text.replace("\r\n", " \n"))
    shown = _COLON.sub("\n", _FULL_STOP.sub(partial(_as_meant, speller), shown))
    end, is_plain = 0, _PLAIN.fullmatch(shown)
    for piece in [shown] if is_plain else SentenceBreaker(shown, "en@ss=standard"):
        start, end = end, end + len(piece)
        sentence = " ".join(text[start:end].split())
        if len(sentence) > LONG_SENTENCE:
            yield from map(str.strip, _WINDOW.findall(sentence))
        elif sentence:
            yield sentence


def _as_meant(speller: Speller, stop: re.Match[str]) -> str:
    """Unless a capital follows, a short word that is unknown or has a capital is abbreviated."""
    word, following = stop.groups()
    is_short = word.isalpha() and len(word) <= 6 and not following.isupper()
    is_name = len(word) <= 4 and word.istitle() and stop.start() > 0
    goes_on = is_short and (following.isdigit() or is_name or not speller.is_word(word.casefold()))
    return f"{word}, " if goes_on or _ALWAYS_SHORT.fullmatch(word) else f"{word}.\n"


def _most_familiar(found: list[str], speller: Speller) -> list[str]:
    if not found[1:] or (len(found) <= MAX_SENTENCES and sum(map(len, found)) <= MAX_CHARACTERS):
        return found
    familiarities = [-speller.vocabulary.familiarity(each) for each in found]
    order = np.argsort(familiarities, kind="stable")[:MAX_SENTENCES]
    fits = np.cumsum([len(found[at]) for at in order]) <= MAX_CHARACTERS
    return [found[at] for at in np.sort(order[fits])]


def clause_pairs(sentence: str) -> list[tuple[str, str]]:
    """The most even ways to cut a sentence in two, at a comma or a conjunction."""
    pairs = [
        (sentence[: cut.start()], sentence[cut.end() :]) for cut in _CLAUSE_BREAK.finditer(sentence)
    ]
    usable = [pair for pair in pairs if min(len(p.encode()) for p in pair) >= MIN_CLAUSE_CHARACTERS]
    return sorted(usable, key=lambda pair: abs(len(pair[0]) - len(pair[1])))[:MAX_CLAUSE_CUTS]
