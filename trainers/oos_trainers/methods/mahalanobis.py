"""The Mahalanobis distance to the nearest class mean. Lee et al. (2018)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oos_trainers.core.geometry import SHRINKAGE, class_means, whitening
from oos_trainers.detectors.nearest_mean import NearestMean
from oos_trainers.heads.linear import Linear
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(Method):
    name = "mahalanobis"
    adds_classes = True

    shrinkage: float = SHRINKAGE

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {"shrinkage": space.suggest_float("shrinkage", 0.05, 0.95)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        vectors, labels = problem.train.inputs.vectors, problem.train.labels
        classes = [vectors[labels == label] for label in range(problem.n_classes)]
        matrix = whitening(classes, self.shrinkage)
        codes = class_means(vectors, labels) @ matrix
        yield Classifier(codes, Linear(matrix.T, np.zeros_like(codes[0])), NearestMean(codes))
