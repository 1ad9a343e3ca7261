"""The texts that a model has learnt, so that it can give each its own label back."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.core.text import digests, is_emoji, is_unreadable, symbols


@dataclass(frozen=True)
class LearntTexts(Component, kind="learnt-texts"):
    """It holds digests of the texts, and not the texts themselves."""

    digests: Ints
    """The sorted digests of the cleaned texts that were learnt under exactly one label."""
    labels: Ints
    taught_symbols: str
    """The symbols that mean something in scope: see `taught_symbols`."""
    readable: Ints
    """The digests of learnt in-scope texts that would otherwise count as unreadable."""

    @classmethod
    def of(cls, rows: Rows) -> Self:
        nothing = np.empty(0, np.uint64)
        return cls(nothing, np.empty(0, np.int64), "", nothing).extended(rows)

    def extended(self, rows: Rows) -> Self:
        """Add rows. Where a text is known already, the new label replaces the old one."""
        new = set(zip(digests(rows.inputs.cleaned).tolist(), rows.labels.tolist(), strict=True))
        counts = Counter(digest for digest, _ in new)
        label_of = dict(zip(self.digests.tolist(), self.labels.tolist(), strict=True)) | dict(new)
        kept = sorted(digest for digest in label_of if counts[digest] < 2)
        in_scope = rows[~rows.is_oos].inputs.texts
        return type(self)(
            np.array(kept, np.uint64),
            np.array([label_of[digest] for digest in kept], np.int64),
            "".join(sorted(set(self.taught_symbols).union(*map(taught_symbols, in_scope)))),
            np.union1d(self.readable, digests(filter(is_unreadable, in_scope))),
        )

    def are_unreadable(self, texts: Sequence[str]) -> Mask:
        """Which texts are unreadable, apart from those that were taught as in scope."""
        return np.array(
            [
                is_unreadable(text)
                and not consists_of(text, self.taught_symbols)
                and digests([text])[0] not in self.readable
                for text in texts
            ],
            dtype=bool,
        )

    def find(self, inputs: Inputs) -> tuple[Ints, Ints]:
        """The positions of the inputs that were learnt, and the label of each."""
        wanted = digests(inputs.cleaned)
        places = np.searchsorted(self.digests, wanted)
        found = np.flatnonzero(places < len(self.digests))
        found = found[self.digests[places[found]] == wanted[found]]
        return found, self.labels[places[found]]


def taught_symbols(in_scope_text: str) -> set[str]:
    """A text teaches its emoji. It teaches punctuation only if it has nothing else, as in ":)"."""
    found = symbols(in_scope_text)
    return found if is_unreadable(in_scope_text) else set(filter(is_emoji, found))


def consists_of(text: str, taught: Collection[str]) -> bool:
    """Whether a text is nothing but taught symbols."""
    found = symbols(text)
    return bool(found) and found <= set(taught) and not any(map(str.isalnum, text))
