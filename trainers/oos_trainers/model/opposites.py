"""Lets one word decide between two classes that are otherwise worded alike, such as on and off."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import checksum, words

MIN_KEYWORD_ROWS: Final = 3
MIN_KEYWORD_SHARE: Final = 0.25
MAX_STRAY_SHARE: Final = 0.05
"""A class lacks a word that is in no more than this share of its rows."""
RIVALS: Final = 2
MAX_CHARACTERS: Final = 300


@dataclass(frozen=True)
class Opposites(Component, kind="opposites"):
    """A rule for the text that is one word away from the rows of its best class.

    Say that "turn the fan off" is nearest to the learnt "turn the fan on". It has no keyword that
    tells that class from the runner-up. Between the same neighbours as "on" it has "off", a keyword
    of the runner-up that the best class lacks. So the runner-up wins.
    """

    keywords: Ints
    """The checksums of the words that are frequent in some class."""
    shares: Floats
    """The share of each class's rows that has each of them, shaped (classes, keywords)."""
    min_shares: Floats
    """For each class, the share that makes a word its keyword."""
    contexts: Ints
    """The checksums of a class, one of its keywords, and the words on either side of that."""

    @classmethod
    def of(cls, rows: Rows, n_classes: int) -> Self:
        counts = [Counter[int]() for _ in range(n_classes)]
        known = rows[~rows.is_oos]
        texts = list(zip(known.labels.tolist(), map(_words, known.inputs.cleaned), strict=True))
        for label, text in texts:
            counts[label].update(set(text))
        sizes = np.maximum(np.bincount(known.labels, minlength=n_classes), 1)
        least = np.maximum(MIN_KEYWORD_SHARE * sizes, MIN_KEYWORD_ROWS)
        own = [{w for w, n in c.items() if n >= m} for c, m in zip(counts, least, strict=True)]
        keywords = sorted(set[int]().union(*own))
        contexts = {
            _context(label, left, word, right)
            for label, text in texts
            for left, word, right in _with_neighbours(text)
            if word in own[label]
        }
        found = np.array([[each[word] for word in keywords] for each in counts])
        return cls(
            np.array(keywords, np.uint32),
            (found / sizes[:, None]).astype(np.float32),
            (least / sizes).astype(np.float32),
            np.array(sorted(contexts), np.uint32),
        )

    def best_class(self, cleaned: str, class_scores: Floats) -> int:
        best, *rivals = np.argsort(-class_scores, kind="stable")[: 1 + RIVALS].tolist()
        if not len(self.keywords):
            return int(best)
        text = _words(cleaned)
        for rival in rivals:
            ours, theirs = self._telling(best, rival), self._telling(rival, best)
            if ours.isdisjoint(text) and any(
                _context(best, left, keyword, right) in self._contexts
                for left, word, right in _with_neighbours(text)
                if word in theirs
                for keyword in ours
            ):
                return int(rival)
        return int(best)

    def _telling(self, label: int, other: int) -> set[int]:
        """The keywords of a class that the other class lacks."""
        return {word for word, at in self._own[label] if self.shares[other, at] <= MAX_STRAY_SHARE}

    @cached_property
    def _own(self) -> list[list[tuple[int, int]]]:
        is_own = self.shares >= self.min_shares[:, None]
        return [[(int(self.keywords[at]), int(at)) for at in np.flatnonzero(r)] for r in is_own]

    @cached_property
    def _contexts(self) -> frozenset[int]:
        return frozenset(self.contexts.tolist())


def _words(cleaned: str) -> list[int]:
    return list(map(checksum, words(cleaned[:MAX_CHARACTERS])))


def _with_neighbours(text: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    return zip([0, *text], text, [*text[1:], 0], strict=False)


def _context(*numbers: int) -> int:
    return checksum(str(numbers))
