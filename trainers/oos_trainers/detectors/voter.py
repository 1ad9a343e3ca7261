"""The interface of the open-set ensemble's members."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component


@dataclass(frozen=True)
class Vote:
    affinity: Floats
    """(texts, classes). The voter's class is the largest."""
    margin: Floats
    """(texts,). Above 0, the voter says "unknown" instead."""


class Voter(Component, ABC):
    """Has a model of each class, made from that class's rows alone, so classes can be added."""

    @abstractmethod
    def __call__(self, vectors: Floats) -> Vote: ...

    @abstractmethod
    def with_class(self, vectors: Floats, seed: int) -> Self: ...
