"""The words that a model has learnt, by which it puts back the accents that a text lacks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.text import OPTIONAL_MARKS, checksum, checksums, fold, is_among

_UNSPACED: Final = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""In Thai, Lao, Japanese and Chinese, each character counts as a word."""
_WORD: Final = re.compile(rf"([{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[{OPTIONAL_MARKS}])+)")
MIN_SHARED_ROWS: Final = 3


@dataclass(frozen=True)
class Vocabulary(Component, kind="vocabulary"):
    words: tuple[str, ...]
    """The commonest first."""
    pairs: Ints
    """The checksums of neighbouring words: each as it was spelt, beside the other one folded."""
    unlisted: Ints = field(default_factory=lambda: np.empty(0, np.uint32))
    """The sorted checksums of learnt words that were taken out of `words`, for privacy."""

    @classmethod
    def empty(cls) -> Self:
        return cls((), np.empty(0, np.uint32))

    def extended(self, cleaned_texts: Iterable[str]) -> Self:
        texts = list(map(_WORD.findall, cleaned_texts))
        neighbours = {pair for text in texts for pair in pairwise(text)}
        pairs = [
            _pair(*spelt)
            for left, right in neighbours
            for spelt in {(left, fold(right)), (fold(left), right)}
        ]
        counts = Counter(word for text in texts for word in text)
        # New words come last, the commonest first. Their order gives no sentence away.
        words = (*self.words, *sorted(counts.keys() - self.words, key=lambda w: (-counts[w], w)))
        return replace(self, words=words, pairs=np.union1d(self.pairs, np.array(pairs, np.uint32)))

    def without_rare_words(self, cleaned_texts: Iterable[str]) -> Self:
        """A rare word may be a name. Only its checksum stays, so that it is never corrected."""
        counts = Counter(word for text in set(cleaned_texts) for word in set(_WORD.findall(text)))
        words = tuple(word for word in self.words if counts[word] >= MIN_SHARED_ROWS)
        return replace(self, words=words, unlisted=checksums(set(self.words) - set(words)))

    def __contains__(self, word: str) -> bool:
        return word in self.rarity or is_among(word, self.unlisted)

    def respelt(self, cleaned: str) -> str:
        """Give a word that lacks or adds marks its learnt spelling. A learnt word stays."""
        if not self.words or (cleaned.isascii() and self._is_ascii):
            return cleaned
        pieces = _WORD.split(cleaned)
        words = pieces[1::2]
        folded = ["", *map(fold, words), ""]
        pieces[1::2] = map(self._spelling, words, folded, folded[2:])
        return "".join(pieces)

    def familiarity(self, text: str) -> float:
        """How like the learnt texts a text is, judged quickly. Rare words and pairs count most."""
        words = _WORD.findall(text.casefold())
        rarities = [self.rarity.get(word, 0.0) for word in words]
        total = sum(rarities) + sum(
            left + right
            for (left, right), (one, other) in zip(pairwise(rarities), pairwise(words), strict=True)
            if left and right and _pair(one, fold(other)) in self._pairs
        )
        return total / (len(words) + 2)

    def _spelling(self, word: str, before: str, after: str) -> str:
        """Of several spellings, the neighbouring words choose one, or else the commonest wins."""
        if word in self:
            return word
        return max(
            (each for each in self._spellings.get(fold(word), ()) if _marks_agree(word, each)),
            key=lambda each: len({_pair(before, each), _pair(each, after)} & self._pairs),
            # Case folding leaves a second dot on the Turkish capital dotted I.
            default=word.replace("i\u0307", "i"),
        )

    @cached_property
    def rarity(self) -> dict[str, float]:
        return {word: math.log(2 + rank) for rank, word in enumerate(self.words)}

    @cached_property
    def _is_ascii(self) -> bool:
        return all(map(str.isascii, self.words))

    @cached_property
    def _pairs(self) -> frozenset[int]:
        return frozenset(self.pairs.tolist())

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for word in self.words:
            spellings[fold(word)].append(word)
        return spellings


def _pair(left: str, right: str) -> int:
    return checksum(f"{left} {right}")


def _marks_agree(typed: str, learnt: str) -> bool:
    """A mark may be left out, but two different marks on one letter make two different words."""
    letters = ([each for each in word if fold(each)] for word in (typed, learnt))
    return all(a == b or a == fold(a) or b == fold(b) for a, b in zip(*letters, strict=False))
