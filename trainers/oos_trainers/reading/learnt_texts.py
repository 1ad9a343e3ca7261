"""The texts that a model has learnt, so that it can give each its own label back."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.label_sets import padded, unpadded
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import clean, digests, is_emoji, is_unreadable, symbols
from oos_trainers.metrics.scores import Reason
from oos_trainers.reading.message import Reading


@dataclass(frozen=True)
class LearntTexts(Component, kind="learnt-texts"):
    """It holds digests of the texts, and not the texts themselves."""

    digests: Ints
    """The digests of the whole, cleaned texts that were learnt under exactly one label."""
    label_sets: Ints
    taught_symbols: str
    """The symbols that mean something in scope: see `taught_symbols`."""
    readable: Ints
    """The digests of learnt in-scope texts that would otherwise count as unreadable."""

    @classmethod
    def empty(cls) -> Self:
        nothing = np.empty(0, np.uint64)
        return cls(nothing, padded([]), "", nothing)

    def extended(self, rows: Rows) -> Self:
        """Add rows. Where a text is known already, the new label replaces the old one."""
        wholes = digests(map(clean, rows.inputs.texts))
        new = set(zip(wholes.tolist(), unpadded(rows.label_sets), strict=True))
        counts = Counter(digest for digest, _ in new)
        label_of = self._label_of | dict(new)
        kept = sorted(digest for digest in label_of if counts[digest] < 2)
        in_scope = list(compress(rows.inputs.texts, ~rows.is_oos))
        unreadable = list(filter(is_unreadable, in_scope))
        with_symbols = [*unreadable, *(text for text in in_scope if not text.isascii())]
        return type(self)(
            np.array(kept, np.uint64),
            padded([label_of[digest] for digest in kept]),
            "".join(sorted(set(self.taught_symbols).union(*map(taught_symbols, with_symbols)))),
            np.union1d(self.readable, digests(unreadable)),
        )

    def is_unreadable(self, text: str) -> bool:
        """Whether a text is unreadable, and was not taught as in scope."""
        return (
            is_unreadable(text)
            and not consists_of(text, self.taught_symbols)
            and digests([text])[0] not in self.readable
        )

    def recalled(self, reading: Reading, cleaned: str) -> Reading:
        """The reading with the label of this text, if that was learnt."""
        if (label := self._label_of.get(int(digests([cleaned])[0]))) is None:
            return reading
        reason = Reason.LEARNT if label else Reason.LEARNT_AS_OOS
        return replace(reading, reason=reason, learnt_classes=label)

    @cached_property
    def _label_of(self) -> dict[int, tuple[int, ...]]:
        return dict(zip(self.digests.tolist(), unpadded(self.label_sets), strict=True))


def taught_symbols(in_scope_text: str) -> set[str]:
    """A text teaches its emoji. It teaches punctuation only if it has nothing else, as in ":)"."""
    found = symbols(in_scope_text)
    return found if is_unreadable(in_scope_text) else set(filter(is_emoji, found))


def consists_of(text: str, taught: Collection[str]) -> bool:
    """Whether a text is nothing but taught symbols."""
    found = symbols(text)
    return bool(found) and found <= set(taught) and not any(map(str.isalnum, text))
