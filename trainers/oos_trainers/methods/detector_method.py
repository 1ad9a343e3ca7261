"""The base class of methods that fit a detector on top of another method's head."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Final

from oos_trainers.core.arrays import Ints
from oos_trainers.detectors.base import Detector
from oos_trainers.heads.base import Activations
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.cnn import StaticCnn
from oos_trainers.methods.kernel_ridge import KernelRidgeRegression
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.softmax import Softmax
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem

HEADS: Final[dict[str, type[Method]]] = {
    "network": Softmax,
    "kernel-ridge": KernelRidgeRegression,
    "cnn": StaticCnn,
}


@dataclass(frozen=True, kw_only=True)
class DetectorMethod(Method):
    uses_word_vectors = True

    head: str = "network"
    head_params: Params = field(default_factory=dict)
    tail_size: int = 20

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        head = space.suggest_categorical("head", list(HEADS))
        return {
            "head": head,
            "head_params": HEADS[head].suggest(space),
            "tail_size": space.suggest_int("tail_size", 10, 200, log=True),
        }

    @abstractmethod
    def detector(self, activations: Activations, labels: Ints, seed: int) -> Detector:
        """Fit the detector on the head's activations for the training rows."""

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        steps = HEADS[self.head](**self.head_params).fit(problem, seed)
        for step in steps:
            # Fitting a detector takes longer than a training step, so do it every second step.
            classifier = next(steps, step)
            activations = classifier.activations(problem.train.inputs)
            detector = self.detector(activations, problem.train.labels, seed)
            yield replace(classifier, detector=detector)
