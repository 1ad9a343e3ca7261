"""One-hot codes under the max rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oos_trainers.detectors.max import MaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.methods.network_method import NetworkMethod
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Max(NetworkMethod):
    """Rejects a text whose largest output is too small. Squared error keeps outputs near [0, 1]."""

    name = "max"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        for classifier in self.fit_toward(one_hot(problem.n_classes), problem.train, seed):
            yield replace(classifier, detector=MaxRule())
