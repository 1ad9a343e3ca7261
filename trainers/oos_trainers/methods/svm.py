"""One-against-the-rest SVMs on the embedding, with a threshold on the best margin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from oos_trainers.classifier import Classifier
from oos_trainers.detectors.max import MaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.encodings.screen import Screened
from oos_trainers.heads.linear import Linear
from oos_trainers.heads.svm import one_against_the_rest
from oos_trainers.methods.base import Method, Params, Space
from oos_trainers.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Svm(Method):
    name = "svm"

    cost: float = 1.0

    @classmethod
    def suggest(cls, space: Space, screened: Sequence[Screened]) -> Params:
        return {"cost": space.suggest_float("cost", 0.03, 30, log=True)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        features = [problem.train.inputs.vectors] * problem.n_classes
        head = Linear(*one_against_the_rest(features, problem.train.labels, self.cost, seed))
        yield Classifier(one_hot(problem.n_classes), head, MaxRule())
