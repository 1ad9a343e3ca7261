"""Where a method draws its settings from."""

from collections.abc import Sequence
from typing import Any, Final, Protocol

from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.encodings.targets import TARGETS

SHORTLIST: Final = 64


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

    def __init__(
        self,
        sampler: Sampler,
        screened: Sequence[ScreenedEncoding] = (),
        n_embedders: int = 1,
        targets: Sequence[str] = TARGETS,
        has_several_labels: bool = False,
    ) -> None:
        self.suggest_float = sampler.suggest_float
        self.suggest_int = sampler.suggest_int
        self.suggest_categorical = sampler.suggest_categorical
        self.n_embedders, self.has_several_labels = n_embedders, has_several_labels
        self.screened = screened
        """The random encodings that the screen has evaluated, best first."""
        self.targets = targets
        """The targets of tuning that are worth training."""


def suggest_screened_codes(space: SearchSpace) -> dict[str, int]:
    """The `dimensions` and `code_seed` of one of the encodings that did best in the screen."""
    rank = space.suggest_int("screen_rank", 1, min(SHORTLIST, len(space.screened)), log=True)
    encoding = space.screened[rank - 1]
    return {"dimensions": encoding.dimensions, "code_seed": encoding.seed}


def suggest_tail_size(space: SearchSpace) -> dict[str, int]:
    return {"tail_size": space.suggest_int("tail_size", 5, 200, log=True)}


def suggest_openmax(space: SearchSpace) -> dict[str, int]:
    return suggest_tail_size(space) | {"alpha": space.suggest_int("alpha", 1, 10, log=True)}
