"""One-against-the-rest SVMs on the embedding, with a threshold on the best margin."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.detectors.max import MaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.heads.linear import Linear
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem
from oos_trainers.training.svm import one_against_the_rest


@dataclass(frozen=True, kw_only=True)
class Svm(Method):
    name = "svm"

    cost: float = 1.0

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {"cost": space.suggest_float("cost", 0.03, 30, log=True)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        features = [problem.train.inputs.vectors] * problem.n_classes
        head = Linear(*one_against_the_rest(features, problem.train.labels, self.cost, seed))
        yield Classifier(one_hot(problem.n_classes), head, MaxRule())
