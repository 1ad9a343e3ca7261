"""The usual intent classifier, and every search's baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.detectors.softmax import SoftmaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.methods.network_method import NetworkMethod
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.network import cross_entropy_gradient
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Softmax(NetworkMethod):
    """Trains with cross-entropy, and rejects a text whose largest probability is too small."""

    name = "softmax"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        for network in self.networks(
            problem.train, problem.n_classes, cross_entropy_gradient, seed
        ):
            yield Classifier(one_hot(problem.n_classes), network, SoftmaxRule())
