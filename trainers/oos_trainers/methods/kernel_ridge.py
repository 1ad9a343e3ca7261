"""Kernel ridge regression, the head that the screen uses, as a method of its own."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class KernelRidgeRegression(Method):
    """One-hot codes under the distance rule, solved in one step."""

    name = "kernel-ridge"

    gamma: float = 2.0
    ridge: float = 0.7

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "gamma": space.suggest_float("gamma", 1.0, 3.0, log=True),
            "ridge": space.suggest_float("ridge", 0.3, 1.5, log=True),
        }

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        codes = one_hot(problem.n_classes)
        head = KernelRidge.fit(problem.train, codes, seed=seed, gamma=self.gamma, ridge=self.ridge)
        yield Classifier(codes, head, DistanceRule(codes))
