"""Normalising, tokenising and hashing texts."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import Final

import numpy as np
from icu4py.breakers import WordBreaker

from oos_trainers.core.arrays import Ints

_EMOJI_MODIFIERS: Final = re.compile("[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f]|\u200d[\u2640\u2642]")
_PUNCTUATION_IN_WORDS: Final = re.compile("[.,:;'_\u00b7\u2018\u2019]")
_SYMBOL_RUN: Final = re.compile(r"([^\w\x00-\x7f])(?: ?\1)*")


def normalise(text: str) -> str:
    """Normalise case, width and spacing. Combining marks stay: many scripts use them as vowels."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def clean(text: str) -> str:
    """Normalise a text, and spell out its emoji, which most embedders cannot tell apart.

    Skin tones and genders are dropped, and an emoji that is repeated counts once.
    """
    plain = _EMOJI_MODIFIERS.sub("", normalise(text))
    return " ".join(_SYMBOL_RUN.sub(_emoji_name, plain).split())


def symbols(text: str) -> set[str]:
    """The characters that are neither letters, digits nor spaces, without emoji modifiers."""
    plain = _EMOJI_MODIFIERS.sub("", normalise(text))
    return {character for character in plain if not character.isalnum() and character != " "}


def is_emoji(character: str) -> bool:
    return unicodedata.category(character) == "So"


def _emoji_name(run: re.Match[str]) -> str:
    return f" {unicodedata.name(run[1]).lower()} " if is_emoji(run[1]) else run[0]


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON or a shell can produce and no tokenizer accepts."""
    return text.encode(errors="replace").decode()


def words(text: str) -> list[str]:
    """Split into words by Unicode's rules, or by ICU's dictionaries for scripts without spaces."""
    return [piece for piece in WordBreaker(text, "und") if any(map(str.isalnum, piece))]


def is_unreadable(text: str) -> bool:
    """Whether the text has no letter or digit, or consists of eight or more Latin consonants."""
    letters = "".join(filter(str.isalnum, normalise(text)))
    return not letters or bool(re.fullmatch(r"[b-df-hj-np-tv-xz]{8,}", letters))


def digests(texts: Iterable[str]) -> Ints:
    """A uniform 64-bit hash of each normalised text. Saved models depend on it."""
    hashes = (hashlib.blake2b(normalise(text).encode(), digest_size=8).digest() for text in texts)
    return np.array([int.from_bytes(digest, "big") for digest in hashes], dtype=np.uint64)


def twin_digests(texts: Iterable[str]) -> Ints:
    """A hash that twins share: texts that differ only in case, spacing or punctuation.

    A row would give its twin's label away, so twins are never parted by a split or a fold.
    """
    cleaned = map(clean, texts)
    return digests(_PUNCTUATION_IN_WORDS.sub("", "".join(words(text))) or text for text in cleaned)
