"""One-against-the-rest SVMs, calibrated by Weibull models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oos_trainers.detectors.weibull_calibration import WeibullCalibration
from oos_trainers.methods.base import Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.svm import Svm
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class WeibullSvm(Svm):
    name = "weibull-svm"

    tail_size: int = 20

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        tail_size = space.suggest_int("tail_size", 10, 200, log=True)
        return super().suggest(space) | {"tail_size": tail_size}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        [classifier] = super().fit(problem, seed)
        activations = classifier.activations(problem.train.inputs)
        detector = WeibullCalibration.fit(activations, problem.train.labels, self.tail_size)
        yield replace(classifier, detector=detector)
