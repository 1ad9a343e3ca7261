"""Cleans the texts that a model is asked about, and corrects their slips of the hand."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.files import cached_bytes
from oos_trainers.core.text import checksum, checksums, clean, is_among
from oos_trainers.features.vocabulary import Vocabulary, with_new_words

WORD: Final = re.compile(r"\b[^\W\d_]{3,30}\b")
LETTERS: Final = re.compile(r"[^\W\d_]+")
MIN_SHARED_ROWS: Final = 3
MIN_LETTERS_TO_EDIT: Final = 6
"""A shorter word is one edit away from too many others."""
MIN_LETTERS_TO_SPLIT: Final = 7
MIN_UNLEARNT_PIECE: Final = 4
"""Tokenizers hold many short fragments, which would let any word be split."""


@dataclass(frozen=True)
class AsTyped(Component, kind="as-typed"):
    """Leaves a text as it is, as the papers do. The embedder's prompt is left off too."""

    def __call__(self, text: str) -> str:
        return text

    def extended(self, cleaned_texts: Sequence[str]) -> Self:
        return self

    def untaught(self) -> Self:
        return self

    def without_rare_words(self, cleaned_texts: Sequence[str]) -> Self:
        return self

    def knows_a_word(self, cleaned: str) -> bool:
        return False

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.empty()


AS_TYPED: Final = AsTyped()


@dataclass(frozen=True)
class TextCleaner(Component, kind="text-cleaner"):
    """Applies `clean`, restores accents, and then corrects each word that is known to nobody.

    It tries, in order: swapping two neighbouring letters, one edit that gives a learnt word, and
    splitting the word into known ones. A text that the model learnt is never changed.
    """

    learnt_words: tuple[str, ...]
    """The words of the learnt texts, the commonest first."""
    embedder_words: Ints
    """The sorted checksums of the words that the embedder knows."""
    dictionary: Ints
    """The same, of other real words. They are never corrected, and never a correction."""
    vocabulary: Vocabulary

    @classmethod
    def of(cls, embedder_words: Iterable[str]) -> Self:
        """A cleaner that has learnt no text yet."""
        known = checksums(map(str.casefold, embedder_words))
        return cls((), known, _english_dictionary(), Vocabulary.empty())

    def extended(self, cleaned_texts: Sequence[str]) -> Self:
        words = (word for text in cleaned_texts for word in LETTERS.findall(text))
        return replace(
            self,
            learnt_words=with_new_words(self.learnt_words, words),
            vocabulary=self.vocabulary.extended(cleaned_texts),
        )

    def untaught(self) -> Self:
        return replace(self, learnt_words=(), vocabulary=Vocabulary.empty())

    def without_rare_words(self, cleaned_texts: Sequence[str]) -> Self:
        """A rare word may be a name. Only its checksum stays, so that it is never corrected."""
        found = [set(LETTERS.findall(text)) for text in set(cleaned_texts)]
        counts = Counter(word for each in found for word in each)
        rare = {word for word in self.learnt_words if counts[word] < MIN_SHARED_ROWS}
        return replace(
            self,
            learnt_words=with_new_words((), (w for w in counts.elements() if w not in rare)),
            dictionary=np.union1d(self.dictionary, checksums(rare)),
            vocabulary=self.vocabulary.without(lambda w: not rare.isdisjoint(LETTERS.findall(w))),
        )

    def __call__(self, text: str) -> str:
        return WORD.sub(lambda word: self._corrected(word[0]), self.vocabulary.respelt(clean(text)))

    def knows_a_word(self, cleaned: str) -> bool:
        return any(map(self._is_known, WORD.findall(cleaned)))

    def _corrected(self, word: str) -> str:
        # Scripts with no capitals, such as Chinese and Hindi, are not typed letter by letter.
        if self._is_known(word) or word.upper() == word or is_among(word, self.dictionary):
            return word
        return self._swapped(word) or self._edited(word) or self._split(word) or word

    def _swapped(self, word: str) -> str | None:
        swaps = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
        return min(filter(self._is_piece, swaps), key=self._cost, default=None)

    def _edited(self, word: str) -> str | None:
        """Two words are one edit apart if deleting at most a letter of each makes them equal."""
        if len(word) < MIN_LETTERS_TO_EDIT:
            return None
        near = (self._word_of_deletion.get(deletion) for deletion in _deletions(word))
        return min(filter(None, near), key=self._cost, default=None)

    def _split(self, word: str) -> str | None:
        """The likeliest split into known words, by dynamic programming."""
        if len(word) < MIN_LETTERS_TO_SPLIT:
            return None
        best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
        for end in range(1, len(word) + 1):
            splits = [
                (cost + self._cost(piece), [*pieces, piece])
                for start, (cost, pieces) in best.items()
                if self._is_piece(piece := word[start:end])
            ]
            if splits:
                best[end] = min(splits)
        _, pieces = best.get(len(word), (0, []))
        # A split into many tiny pieces is a coincidence.
        return " ".join(pieces) if 2.5 * len(pieces) <= len(word) else None

    def _is_known(self, word: str) -> bool:
        return word in self._rank or checksum(word) in self._embedder_words

    def _is_piece(self, word: str) -> bool:
        return self._is_known(word) if len(word) >= MIN_UNLEARNT_PIECE else word in self._rank

    def _cost(self, word: str) -> float:
        """Minus the log of a word's probability, by Zipf's law."""
        return math.log(10 * (1 + self._rank.get(word, 10 * len(self._rank))))

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {word: rank for rank, word in enumerate(self.learnt_words)}

    @cached_property
    def _embedder_words(self) -> frozenset[int]:
        return frozenset(self.embedder_words.tolist())

    @cached_property
    def _word_of_deletion(self) -> dict[str, str]:
        rarest_first = filter(WORD.fullmatch, reversed(self.learnt_words))
        return {deletion: word for word in rarest_first for deletion in _deletions(word)}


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
