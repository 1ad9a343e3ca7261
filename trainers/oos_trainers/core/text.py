"""Normalising, tokenising and hashing texts."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import cache
from typing import Final

import numpy as np
from icu4py.breakers import WordBreaker

from oos_trainers.core.arrays import Ints

MAX_MARKS: Final = 30
"""The most combining marks in a row that Unicode's stream-safe format allows."""
OPTIONAL_MARKS: Final = "\u0300-\u036f\u05b0-\u05c7\u0640\u064b-\u065f\u0670"
"""Accents, and the points and elongation of Hebrew and Arabic. Indic vowel signs are not here."""

_OPTIONAL_MARK: Final = re.compile(f"[{OPTIONAL_MARKS}]")
_PLAIN_LETTERS: Final = str.maketrans(
    "\u0131\u0111\u0142\u00f8\u03c2\u0671\u0629\u0649\u06cc\u06a9",
    "idlo\u03c3\u0627\u0647\u064a\u064a\u0643",
)
_EMOJI_MODIFIERS: Final = re.compile("[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f]|\u200d[\u2640\u2642]")
_PUNCTUATION_IN_WORDS: Final = re.compile("[.,:;'_\u00b7\u2018\u2019]")
_PLAIN_WORDS: Final = re.compile("[a-z0-9 ]*+[.?!]*+")
_SYMBOL_RUN: Final = re.compile(r"([^\w\x00-\x7f])(?: ?\1)*")


def normalise(text: str) -> str:
    """Normalise case, width and spacing. Combining marks stay: many scripts use them as vowels."""
    if len(text) > 1000 and not text.isascii():
        text = _long_run_of_marks().sub(r"\1", text)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@cache
def _long_run_of_marks() -> re.Pattern[str]:
    """Normalising sorts each run of marks, in a time that grows with the square of its length."""
    decomposed = ((code, unicodedata.normalize("NFKD", chr(code))) for code in range(0x1F000))
    marks = "".join(chr(code) for code, text in decomposed if unicodedata.combining(text[0]))
    return re.compile(f"([{marks}]{{{MAX_MARKS}}})[{marks}]+")


def fold(normalised: str) -> str:
    """Drop what people leave out when they type: accents, and the variants of some letters."""
    if normalised.isascii():
        return normalised
    bare = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFD", normalised))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def clean(text: str) -> str:
    """Normalise a text, and spell out its emoji, which most embedders cannot tell apart.

    Skin tones and genders are dropped, and an emoji that is repeated counts once.
    """
    if text.isascii():
        return normalise(text)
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
    if _PLAIN_WORDS.fullmatch(text):  # Setting ICU up takes ten times as long.
        return text.rstrip(".?!").split()
    return [piece for piece in WordBreaker(text, "und") if any(map(str.isalnum, piece))]


def is_unreadable(text: str) -> bool:
    """Whether the text has no letter or digit, or consists of eight or more Latin consonants."""
    letters = "".join(filter(str.isalnum, normalise(text)))
    return not letters or bool(re.fullmatch(r"[b-df-hj-np-tv-xz]{8,}", letters))


def checksum(text: str) -> int:
    """A quick 32-bit hash, for words. Saved models depend on it."""
    return zlib.crc32(text.encode())


def checksums(words: Iterable[str]) -> Ints:
    """The distinct ones, sorted."""
    return np.unique(np.fromiter(map(checksum, words), np.uint32))


def is_among(word: str, sorted_checksums: Ints) -> bool:
    wanted = np.uint32(checksum(word))
    return wanted in sorted_checksums[np.searchsorted(sorted_checksums, wanted) :][:1]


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
