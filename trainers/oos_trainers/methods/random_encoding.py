"""Random dense codes, R(N), under the distance rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from oos_trainers.classifier import Classifier
from oos_trainers.encodings.codes import random_codes
from oos_trainers.encodings.screen import Screened
from oos_trainers.methods.base import Params, Space
from oos_trainers.methods.network_method import NetworkMethod
from oos_trainers.problem import Problem

SHORTLIST: Final = 64


@dataclass(frozen=True, kw_only=True)
class RandomEncoding(NetworkMethod):
    """Trains toward one of the random encodings that did best in the screen."""

    name = "random-encoding"
    uses_screen = True

    dimensions: int = 30
    code_seed: int = 0

    @classmethod
    def suggest(cls, space: Space, screened: Sequence[Screened]) -> Params:
        rank = space.suggest_int("screen_rank", 1, min(SHORTLIST, len(screened)), log=True)
        encoding = screened[rank - 1]
        codes = {"dimensions": encoding.dimensions, "code_seed": encoding.seed}
        return super().suggest(space, screened) | codes

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        codes = random_codes(problem.n_classes, self.dimensions, self.code_seed)
        return self.fit_toward(codes, problem.train, seed)
