"""What makes two texts the same text, and what the words of a text are."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from icu4py.breakers import WordBreaker

from oos_trainers.core.arrays import Ints


def normalise(text: str) -> str:
    """Fold case, width and spacing. Marks stay: in many scripts they are the vowels."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def well_formed(text: str) -> str:
    """JSON and a shell can both give half of a surrogate pair, which no tokenizer takes."""
    return text.encode(errors="replace").decode()


def words(text: str) -> list[str]:
    """By Unicode's rules, and by ICU's dictionaries for scripts that are written without spaces."""
    return [piece for piece in WordBreaker(text, "und") if any(map(str.isalnum, piece))]


def is_unreadable(text: str) -> bool:
    """No letter or digit at all, or eight Latin letters and more with no vowel among them."""
    letters = "".join(filter(str.isalnum, normalise(text)))
    return not letters or bool(re.fullmatch(r"[b-df-hj-np-tv-xz]{8,}", letters))


def digests(texts: Iterable[str]) -> Ints:
    """A uniform 64-bit hash of each normalised text. Splits and saved models depend on it."""
    hashes = (hashlib.blake2b(normalise(text).encode(), digest_size=8).digest() for text in texts)
    return np.array([int.from_bytes(digest, "big") for digest in hashes], dtype=np.uint64)
