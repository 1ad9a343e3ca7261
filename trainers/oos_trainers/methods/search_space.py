"""Where a method draws its settings from."""

from collections.abc import Sequence
from typing import Any, Protocol

from oos_trainers.encodings.screen import ScreenedEncoding


class Sampler(Protocol):
    """The part of an Optuna trial that is used here. This package does not import Optuna."""

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = ...) -> float: ...

    def suggest_int(self, name: str, low: int, high: int, *, log: bool = ...) -> int: ...

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any: ...


class SearchSpace:
    """A sampler, and what the search has prepared for methods to choose from.

    Methods that share the name of a setting share what the sampler has learnt about it, so they
    must give it the same range.
    """

    def __init__(self, sampler: Sampler, screened: Sequence[ScreenedEncoding] = ()) -> None:
        self.suggest_float = sampler.suggest_float
        self.suggest_int = sampler.suggest_int
        self.suggest_categorical = sampler.suggest_categorical
        self.screened = screened
        """The random encodings that the screen has evaluated, best first."""
