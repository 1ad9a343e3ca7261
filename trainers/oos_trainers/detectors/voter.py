"""The interface of the open-set ensemble's members."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component


@dataclass(frozen=True)
class Vote:
    affinity: Floats
    """Class scores, shaped (texts, classes). The voter votes for the largest."""
    margin: Floats
    """One value for each text. Above 0, the voter votes "unknown" instead."""


class Voter(Component, ABC):
    """A voter models each class from that class's rows alone, so classes can be added later."""

    @abstractmethod
    def __call__(self, vectors: Floats) -> Vote: ...

    @abstractmethod
    def with_class(self, vectors: Floats, seed: int) -> Self: ...
