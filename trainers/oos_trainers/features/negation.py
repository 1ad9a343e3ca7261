"""Finds the negations in a cleaned text, and those that turn something down."""

import re
from collections.abc import Sequence
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Mask

_NEGATIONS: Final = {
    "English": r"no|not|never|nothing|none|nope|cannot|\w+n['\u2019]t|(?:do|does|did|ca|wo|is)nt",
    "German and Dutch": r"nicht|nichts|kein\w*|nein|nie|niet|geen",
    "French": r"ne|pas|non|jamais|rien",
    "Spanish and Portuguese": r"nunca|nada|não",
    "Russian": "не|нет",
}
_NEGATION: Final = re.compile(rf"\b(?:{'|'.join(_NEGATIONS.values())})\b")
"""Saved models depend on this pattern."""

_DO_NOT: Final = r"do ?n['\u2019o]?t"
_LEAD_INS: Final = "but please pls plz just kindly actually so ok okay hi hello hey no wait then"
_OPENING: Final = "|".join(["^", "(?<=[,.;:!?] )", *(rf"(?<=\b{w} )" for w in _LEAD_INS.split())])
_STATES: Final = (
    "know|remember|recall|understand|see|have|get|got|think|recogni[sz]e|like|feel|seem|find"
    r"|receive|forget|hesitate|fail|worry|mind|you|i|we|they|\w+(?<!e)ed"
)
"""Before these words "don't" forbids nothing. Mostly it reports a problem, with "I" left out."""
_WISH: Final = "(?:want|wanna|need|wish|require)"
_SOMETHING: Final = r"(?:to )?+(?!(?:to|it|that|this|wait)\b)\w"
"""A bare "I don't want to" is an answer, and declines no action."""
_REFUSALS: Final = {
    "English": [
        rf"(?:{_OPENING})(?:{_DO_NOT}|never)(?=,? (?!(?:{_STATES})\b))",
        r"(?<=\byou )not(?= to\b)",
        rf"(?:{_DO_NOT}|no longer|not)(?= (?:really |even )?{_WISH} {_SOMETHING})",
        r"(?<=\b(?:i|e) )(?:never|did ?n['\u2019o]?t)(?= (?:ask(?:ed)?|told|tell) you\b)",
        r"(?<=\brather )not|(?<=\bprefer )not|no(?= need\b)|not(?= (?:asking|looking|trying) to\b)",
        rf"(?:{_OPENING})no(?= \w+(?: \w+)?,? (?:please|thanks|needed|necessary)\b)",
    ],
    "German": [r"(?:(?<=\bwill )|(?<=\bmöchte )|(?<=\bbrauche )|(?<=\bbitte ))(?:nicht|kein\w*)"],
    "French": [r"(?:(?<=\bveux )|(?<=\bsouhaite )|(?<=\wez ))pas|pas(?= besoin\b)"],
    "Spanish and Portuguese": [r"n[aã]?o(?= (?:quiero|necesito|deseo|quero|preciso)\b)"],
    "Russian": [r"не(?= (?:хочу|надо|нуж\w+|\w+йте)\b)"],
}
_REFUSAL: Final = re.compile(
    rf"\b(?:{'|'.join(form for forms in _REFUSALS.values() for form in forms)})\b ?"
)
"""It matches the negating word alone. "I can't" and "it has not" refuse nothing."""
_CLAUSE: Final = re.compile(r"(?<=[,.;:!?]) | (?=but |just |instead )")


def are_negated(cleaned_texts: Sequence[str]) -> Mask:
    """Embedders put "I want it" very close to "I do not want it", so this is a view of its own."""
    return np.array([bool(_NEGATION.search(text)) for text in cleaned_texts], dtype=bool)


def has_refusal(cleaned: str) -> bool:
    return bool(_REFUSAL.search(cleaned))


def affirmed(cleaned: str) -> str:
    """The text with its refusals turned round: "don't cancel it" becomes "cancel it"."""
    return _REFUSAL.sub("", cleaned)


def without_refusals(cleaned: str) -> str:
    """The clauses that refuse nothing."""
    return " ".join(clause for clause in _CLAUSE.split(cleaned) if not has_refusal(clause))
