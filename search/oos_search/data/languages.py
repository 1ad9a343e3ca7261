"""Chooses which language of an export to read, and guesses whether texts are English."""

import re
from collections.abc import Collection, Sequence
from typing import Final

from oos_search.data.source import Source
from oos_trainers.errors import InputError

ENGLISH_WORDS: Final = re.compile(
    r"(?i)\b(the|my|your?|what|how|can|with|and|of|it|this|have|want|need|please|not|when|where"
    r"|why|are|there|from|does|about|get|thanks|hello|yes|which|that)\b"
)
"""Words that are common in English and in no other widely written language."""
MIN_TEXTS: Final = 20


def choose_language(
    present: Collection[str | None], asked: str | None, default: str | None, source: Source
) -> str | None:
    named = sorted(language for language in present if language)
    if not named or (not asked and len(present) == 1):
        return next(iter(present), None)
    wanted = _normalised(asked or default or "en")
    exact = [language for language in named if _normalised(language) == wanted]
    related = [
        language for language in named if _primary_subtag(language) == _primary_subtag(wanted)
    ]
    if len(found := exact or related) == 1:
        return found[0]
    raise InputError(f"{source} has rows in {', '.join(named)}. Choose one with --language.")


def is_english(language: str) -> bool:
    return _primary_subtag(language) in ("en", "eng", "english")


def look_foreign(texts: Sequence[str]) -> bool:
    sample = texts[:: 1 + len(texts) // 1000]
    if (
        sum(not any(map(str.isascii, filter(str.isalpha, text[:200]))) for text in sample)
        > len(sample) / 2
    ):
        return True
    english = sum(bool(ENGLISH_WORDS.search(text)) for text in sample)
    return len(sample) >= MIN_TEXTS and english < len(sample) / 10


def _normalised(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def _primary_subtag(language: str) -> str:
    return _normalised(language).partition("-")[0]
