"""A message on its way through the steps of reading, and the scored parts that they find."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.label_sets import padded
from oos_trainers.core.rows import Inputs
from oos_trainers.metrics.scores import RULES_OUT, Reason, Scores


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """A part of a message, or all of it, with its scores."""

    text: str
    cleaned: str
    vector: Floats
    class_scores: Floats
    oos_score: float
    reason: Reason = Reason.SCORE
    learnt_classes: tuple[int, ...] = ()
    has_sign_of_doubt: bool = False

    @property
    def best_class(self) -> int:
        if self.learnt_classes:
            return max(self.learnt_classes, key=self.class_scores.__getitem__)
        return int(self.class_scores.argmax())

    @property
    def is_learnt(self) -> bool:
        return self.reason in (Reason.LEARNT, Reason.LEARNT_AS_OOS)

    @property
    def is_ruled_out(self) -> bool:
        return bool(RULES_OUT[self.reason])

    def doubt(self, handicap: float = 0) -> tuple[bool, float]:
        """It sorts the surest request first, and those that a rule rejects last."""
        return self.is_ruled_out, self.oos_score + handicap


@dataclass(eq=False, slots=True)
class Message:
    """Each step changes some of these fields, in their order."""

    position: int
    """Its place among the messages that are being read."""
    typed: str
    text: str
    """Without its markup."""
    sentences: list[str]
    """What counts of it so far."""
    pasted: str = ""
    """The quoted mails and the logs that were set aside."""
    has_request: bool = True
    """False if all of it is filler."""
    with_filler: str = ""
    """Its own words, if any filler was dropped from them."""
    with_closing: str = ""
    """A short reply together with the thanks or the goodbye that was dropped from it."""
    negated: set[str] | None = None
    """If it has a negation, the words that follow that."""
    is_declined: bool = False
    main: Reading = field(init=False)
    """Its scores are the message's."""
    parts: list[Reading] = field(default_factory=list)
    """The parts that may be separate requests, in order."""
    strays: list[Reading] = field(default_factory=list)
    """The parts that are about something other than the main request."""

    @property
    def body(self) -> str:
        return " ".join(self.sentences)


Score: TypeAlias = Callable[[Sequence[tuple[Message, str]]], list[Reading]]
"""Scores texts, each of which is given with the message that it comes from."""


def scores_of(readings: Sequence[Reading]) -> Scores:
    return Scores(
        np.array([each.best_class for each in readings]),
        np.array([each.oos_score for each in readings]),
        np.array([each.class_scores for each in readings]),
        np.array([each.reason for each in readings], np.uint8),
        np.array([each.has_sign_of_doubt for each in readings]),
        further_classes=padded(
            [set(each.learnt_classes) - {each.best_class} for each in readings], 0
        ),
    )


def inputs_of(texts: Sequence[str], readings: Sequence[Reading]) -> Inputs:
    vectors = np.array([each.vector for each in readings])
    return Inputs(list(texts), vectors, [each.cleaned for each in readings])
