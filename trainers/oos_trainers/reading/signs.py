"""Signs that a small embedder cannot know the answer, however well the text scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import checksums, is_among, words
from oos_trainers.features.negation import are_negated, negated_words
from oos_trainers.reading.message import Message, Reading
from oos_trainers.reading.spelling import Speller

MIN_SHARE: Final = 0.15
MIN_ROWS: Final = 3
"""A class has a habit if this many of its rows, and this share of them, show it."""
ROWS_A_CLASS: Final = 100
"""This many rows of a class show its habits."""


@dataclass(frozen=True)
class Habits(Component, kind="habits"):
    """How each class's rows negate. A text that negates in the same way raises no doubt."""

    negating: tuple[int, ...] = ()
    """The classes whose rows are often negated, as those of "it has not arrived" are."""
    affirmed: Ints = field(default_factory=lambda: np.empty(0, np.uint32))
    """The checksums of such a class and each of its own words that its rows never negate."""

    @classmethod
    def of(cls, rows: Rows) -> Self:
        rows = rows.one_for_each_label()
        labels = np.unique(rows.labels[~rows.is_oos]).tolist()
        texts = {
            n: rows[np.flatnonzero(rows.labels == n)[:ROWS_A_CLASS]].inputs.cleaned for n in labels
        }
        least = {n: max(MIN_SHARE * len(texts[n]), MIN_ROWS) for n in labels}
        negating = tuple(n for n in labels if are_negated(texts[n]).sum() >= least[n])
        counts = {n: Counter(w for text in texts[n] for w in set(words(text))) for n in labels}
        usual = {
            n: {word for word, count in counts[n].items() if count >= least[n]} for n in labels
        }
        classes_of_word = Counter(word for each in usual.values() for word in each)

        def affirmed() -> Iterator[str]:
            for label in negating:
                own = usual[label].difference(*map(negated_words, texts[label]))
                yield from (f"{label} {word}" for word in own if classes_of_word[word] <= 2)

        return cls(negating, checksums(affirmed()))

    def is_unusual(self, negated: set[str], label: int) -> bool:
        return label not in self.negating or any(
            is_among(f"{label} {w}", self.affirmed) for w in negated
        )


def note_negations(messages: Sequence[Message]) -> None:
    """A mail's disclaimer does not count. In one line, a "no" that was taken for filler does."""
    texts = [(each.body if "\n" in each.text else each.text).casefold() for each in messages]
    for at in np.flatnonzero(are_negated(texts)).tolist():
        messages[at].negated = negated_words(texts[at])


def _negates_unusually(message: Message, habits: Habits) -> bool:
    """A negation outside the request may take it back, whatever the class."""
    if message.negated is None:
        return False
    request = min(message.parts, key=Reading.doubt, default=message.main)
    is_outside = not are_negated([request.cleaned])[0]
    return is_outside or habits.is_unusual(message.negated, message.main.best_class)


def _has_other_request(message: Message, has_several_labels: bool) -> bool:
    """With several labels to give, only a part that no class fits is left unanswered."""
    if has_several_labels:
        return any(part not in message.parts for part in message.strays)
    main, parts = message.main, message.parts
    return bool(message.strays) or any(
        p.best_class != main.best_class and p.doubt() <= main.doubt() for p in parts
    )


def mark_doubts(
    messages: Sequence[Message], habits: Habits, speller: Speller | None, has_several_labels: bool
) -> None:
    for message in messages:
        main = message.main
        if not (main.is_learnt and not message.parts) and (
            _has_other_request(message, has_several_labels)
            or _negates_unusually(message, habits)
            or (speller and speller.is_foreign(message.body))
        ):
            message.main = replace(main, has_sign_of_doubt=True)
