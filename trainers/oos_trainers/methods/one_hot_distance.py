"""One-hot codes under the distance rule."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.encodings.codes import one_hot
from oos_trainers.methods.network_method import NetworkMethod
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class OneHotDistance(NetworkMethod):
    """Rejects a text whose output is far from every one-hot vector."""

    name = "one-hot-distance"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        return self.fit_toward(one_hot(problem.n_classes), problem.train, seed)
