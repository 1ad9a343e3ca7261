"""Normalising, tokenising and hashing texts."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from icu4py.breakers import WordBreaker

from oos_trainers.core.arrays import Ints


def normalise(text: str) -> str:
    """Normalise case, width and spacing. Combining marks stay: many scripts use them as vowels."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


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
    """A uniform 64-bit hash of each normalised text. Splits and saved models depend on it."""
    hashes = (hashlib.blake2b(normalise(text).encode(), digest_size=8).digest() for text in texts)
    return np.array([int.from_bytes(digest, "big") for digest in hashes], dtype=np.uint64)
