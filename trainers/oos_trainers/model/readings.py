"""A message's readings: the whole of it, and each part that may be a request by itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.detectors.base import DetectorOutput

SCORE_STEP: Final = 1e-3
"""The amount by which a rule moves a score past the one that it must beat."""


class Part(NamedTuple):
    message: int
    """The position of its message among those that are being read."""
    text: str


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """A part of a message, or all of it, with its scores."""

    part: Part
    cleaned: str
    vector: Floats
    classes: Floats
    oos: float
    is_learnt: bool
    is_ruled_out: bool
    """Whether a rule rejects it, whatever the threshold."""

    @property
    def best_class(self) -> int:
        return int(self.classes.argmax())

    @property
    def score(self) -> float:
        return math.inf if self.is_ruled_out else self.oos


@dataclass(frozen=True, slots=True)
class Message:
    main: Reading
    """Its scores are the message's."""
    parts: Sequence[Reading] = ()
    """The parts that may be separate requests, in order."""

    def requests(self, is_accepted: Callable[[Reading], bool]) -> list[Reading]:
        """The requests of an accepted message: one for each class, the main one's included."""
        accepted = list(filter(is_accepted, self.parts))
        texts = {each.part.text for each in accepted}
        # A sentence gives way to its own clauses.
        smallest = [r for r in accepted if sum(text in r.part.text for text in texts) == 1]
        best = {each.best_class: each for each in sorted(smallest, key=lambda each: -each.oos)}
        if len(best) < 2 or self.main.best_class not in best:
            return [self.main]
        return [each for each in smallest if each in best.values()]


def scores_of(readings: Sequence[Reading]) -> DetectorOutput:
    """The out-of-scope score is infinite where a rule rejects the text."""
    scores = np.array([each.score for each in readings])
    return DetectorOutput(np.array([each.classes for each in readings]), scores)


def inputs_of(texts: Sequence[str], readings: Sequence[Reading]) -> Inputs:
    vectors = np.array([each.vector for each in readings])
    return Inputs(list(texts), vectors, [each.cleaned for each in readings])
