"""Random dense codes, R(N), under the distance rule."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.encodings.codes import random_codes_for
from oos_trainers.methods.base import Params
from oos_trainers.methods.network_method import NetworkMethod
from oos_trainers.methods.search_space import SearchSpace, suggest_screened_codes
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class RandomEncoding(NetworkMethod):
    """Trains toward one of the random encodings that did best in the screen."""

    name = "random-encoding"
    uses_screen = True

    dimensions: int = 30
    code_seed: int = 0

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        codes = suggest_screened_codes(space)
        return super().suggest(space) | codes

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        codes = random_codes_for(problem, self.dimensions, self.code_seed)
        return self.fit_toward(codes, problem.train, seed)
