"""Keeps a plain refusal, such as "don't cancel it", from asking for what it refuses."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final

from oos_trainers.reading.message import Message, Score

MAX_REFUSALS: Final = 4
"""It bounds the work for one message."""

_DO_NOT: Final = r"do ?n['\u2019o]?t"
_LEAD_INS: Final = "but please pls plz just kindly actually so ok okay hi hello hey no wait then"
_OPENING: Final = "|".join(["^", "(?<=[,.;:!?] )", *(rf"(?<=\b{w} )" for w in _LEAD_INS.split())])
_STATES: Final = (
    "know|remember|recall|understand|see|have|get|got|think|recogni[sz]e|like|feel|seem|find"
    r"|receive|forget|hesitate|fail|worry|mind|you|i|we|they|\w+(?<!e)ed"
)
"""Before these words "don't" forbids nothing. Mostly it reports a problem, with "I" left out."""
_SOMETHING: Final = r"(?:to )?+(?!(?:to|it|that|this|wait)\b)\w"
"""A bare "I don't want to" is an answer, and declines no action."""
_REFUSALS: Final = [
    rf"(?:{_OPENING}){_DO_NOT}(?= (?!(?:{_STATES})\b))",
    rf"(?:{_DO_NOT}|no longer|no)(?= (?:want|need) {_SOMETHING})",
    r"(?:(?<=\bwill )|(?<=\bmöchte )|(?<=\bbrauche )|(?<=\bbitte ))(?:nicht|kein\w*)",
    r"(?:(?<=\bveux )|(?<=\bsouhaite )|(?<=\wez ))pas|pas(?= besoin\b)",
    r"n[aã]?o(?= (?:quiero|necesito|deseo|quero|preciso)\b)",
    r"не(?= (?:хочу|надо|нуж\w+|\w+йте)\b)",
]
_REFUSAL: Final = re.compile(rf"\b(?:{'|'.join(_REFUSALS)})\b ?", re.IGNORECASE)
"""It matches the negating word alone. "I can't" and "it has not" refuse nothing."""
_CLAUSE: Final = re.compile(r"(?<=[,.;:!?]) | (?=but |just |instead |and )")


def drop_declined(messages: Sequence[Message], score: Score) -> None:
    """Drop the clauses that decline their own best class.

    A refusal declines the class if the clause fits that class better without it. "Don't cancel
    it" does. "Don't send me more mail" fits its class because of the refusal, and stays.
    """
    found = [
        (message, clause)
        for message in messages
        for clause in islice(_refusing_clauses(message), MAX_REFUSALS)
    ]
    readings = score([*found, *((message, affirmed(clause)) for message, clause in found)])
    for (message, clause), asked, turned in zip(
        found, readings, readings[len(found) :], strict=False
    ):
        fits_better = turned.best_class == asked.best_class and turned.oos_score < asked.oos_score
        # A guard has no action to decline.
        if fits_better and not asked.is_learnt and len(asked.class_scores) > 1:
            rests = (each.replace(clause, "").strip() for each in message.sentences)
            kept = list(filter(None, rests))
            message.sentences, message.is_declined = kept or [clause], not kept
            message.with_filler = message.with_closing = ""


def _refusing_clauses(message: Message) -> Iterator[str]:
    for sentence in filter(_REFUSAL.search, message.sentences):
        yield from filter(_REFUSAL.search, _CLAUSE.split(sentence))


def affirmed(text: str) -> str:
    """The text with its refusals turned round: "don't cancel it" becomes "cancel it"."""
    return _REFUSAL.sub("", text)
