"""Cleans the texts that a model is asked about, and corrects their slips of the hand."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.files import cached_bytes
from oos_trainers.core.text import checksums, clean, is_among
from oos_trainers.reading.vocabulary import Vocabulary

WORD: Final = re.compile(r"\b[^\W\d_]{3,30}\b")
LONG_WORD: Final = 6
"""A shorter word is one slip away from too many others."""
FIRST_CHARACTERS: Final = 300
MIN_ENGLISH_SHARE: Final = 0.8
"""The model's language is English if the dictionary has this share of its commonest words."""


@dataclass(frozen=True)
class Speller(Component, kind="speller"):
    """Applies `clean`, restores accents, and then corrects each word that is known to nobody.

    A correction gives only learnt words. Without a dictionary of the model's language, an unknown
    word is most likely right, so then only two swapped letters of a long word are put back.
    """

    vocabulary: Vocabulary
    embedder_words: Ints
    """The sorted checksums of the words that the embedder knows."""
    dictionary: Ints
    """The same, of English words."""

    @classmethod
    def of(cls, embedder_words: Iterable[str]) -> Self:
        """A speller that has learnt no text yet."""
        known = checksums(map(str.casefold, embedder_words))
        return cls(Vocabulary.empty(), known, _english_dictionary())

    def extended(self, cleaned_texts: Sequence[str]) -> Self:
        return replace(self, vocabulary=self.vocabulary.extended(cleaned_texts))

    def __call__(self, text: str) -> str:
        return WORD.sub(lambda word: self._corrected(word[0]), self.vocabulary.respelt(clean(text)))

    def is_word(self, word: str) -> bool:
        return word in self.vocabulary or is_among(word, self.dictionary)

    def knows_a_word(self, text: str) -> bool:
        return any(map(self._is_known, WORD.findall(text.casefold())))

    def is_foreign(self, text: str) -> bool:
        """Whether most of it is in a script that no row has or, for English rows, not English."""
        found = [word for word in text[:FIRST_CHARACTERS].casefold().split() if word[0].isalpha()]
        if 2 * sum(_script(word[0]) not in self._scripts for word in found) > len(found):
            return True
        found = WORD.findall(" ".join(found)) if self._is_english else []
        unknown = sum(not self.is_word(self._corrected(word).split()[0]) for word in found)
        return unknown >= 2 and 2 * unknown > len(found)

    def _is_known(self, word: str) -> bool:
        return self.is_word(word) or is_among(word, self.embedder_words)

    def _corrected(self, word: str) -> str:
        # Scripts with no capitals, such as Chinese and Hindi, are not typed letter by letter.
        if self._is_known(word) or word.upper() == word:
            return word
        is_english, is_long = self._is_english and word.isascii(), len(word) >= LONG_WORD
        swapped = self._swapped(word) if is_english or is_long else None
        if swapped or not (is_english and is_long):
            return swapped or word
        return self._edited(word) or self._split(word) or word

    def _swapped(self, word: str) -> str | None:
        swaps = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
        return self._commonest(each for each in swaps if each in self.vocabulary.rarity)

    def _edited(self, word: str) -> str | None:
        """Two words are one edit apart if deleting at most a letter of each makes them equal."""
        near = filter(None, map(self._word_of_deletion.get, _deletions(word)))
        return self._commonest(each for each in near if each[0] == word[0])

    def _commonest(self, words: Iterable[str]) -> str | None:
        return min(words, key=self.vocabulary.rarity.__getitem__, default=None)

    def _split(self, word: str) -> str | None:
        """The likeliest split into learnt words, by dynamic programming and Zipf's law."""
        rarity, best = self.vocabulary.rarity, {0: (0.0, list[str]())}
        for end in range(1, len(word) + 1):
            splits = [
                (cost + math.log(10) + rarity[piece], [*pieces, piece])
                for start, (cost, pieces) in best.items()
                if (piece := word[start:end]) in rarity
            ]
            if splits:
                best[end] = min(splits)
        _, pieces = best.get(len(word), (0, []))
        # A split into many tiny pieces is a coincidence.
        return " ".join(pieces) if 3 * len(pieces) <= len(word) else None

    @cached_property
    def _scripts(self) -> set[str]:
        return {_script(word[0]) for word in self.vocabulary.words}

    @cached_property
    def _is_english(self) -> bool:
        common = self.vocabulary.words[:200]
        return bool(
            np.isin(checksums(common), self.dictionary).sum() > MIN_ENGLISH_SHARE * len(common)
        )

    @cached_property
    def _word_of_deletion(self) -> dict[str, str]:
        rarest_first = filter(WORD.fullmatch, reversed(self.vocabulary.words))
        return {deletion: word for word in rarest_first for deletion in _deletions(word)}


@cache
def _script(letter: str) -> str:
    """Unicode's names of letters begin with their script, as "DEVANAGARI LETTER KA" does."""
    return unicodedata.name(letter, "").partition(" ")[0]


def _deletions(word: str) -> Iterator[str]:
    """The word itself, and the word without each of its letters."""
    return (word[:n] + word[n + 1 :] for n in range(len(word) + 1))


@cache
def _english_dictionary() -> Ints:
    """An embedder's vocabulary lacks words as common as "invoice"."""

    def listed() -> bytes:
        from spellchecker import SpellChecker  # A saved model has the checksums, and needs no more.

        return checksums(SpellChecker("en")).tobytes()

    return np.frombuffer(cached_bytes(f"dictionary-{version('pyspellchecker')}", listed), np.uint32)
