"""The Mahalanobis distance to the nearest class mean. Lee et al. (2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oos_trainers.classifier import Classifier
from oos_trainers.detectors.nearest_mean import NearestMean
from oos_trainers.encodings.screen import Screened
from oos_trainers.geometry import SHRINKAGE, class_means, whitening
from oos_trainers.heads.linear import Linear
from oos_trainers.methods.base import Method, Params, Space
from oos_trainers.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(Method):
    name = "mahalanobis"
    adds_classes = True

    shrinkage: float = SHRINKAGE

    @classmethod
    def suggest(cls, space: Space, screened: Sequence[Screened]) -> Params:
        return {"shrinkage": space.suggest_float("shrinkage", 0.05, 0.95)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        vectors, labels = problem.train.inputs.vectors, problem.train.labels
        classes = [vectors[labels == label] for label in range(problem.n_classes)]
        matrix = whitening(classes, self.shrinkage)
        codes = class_means(vectors, labels) @ matrix
        yield Classifier(codes, Linear(matrix.T, np.zeros_like(codes[0])), NearestMean(codes))
