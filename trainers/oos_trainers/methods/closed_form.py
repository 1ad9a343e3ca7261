"""Simple methods that read the embedding, and are solved in one step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oos_trainers.core.geometry import SHRINKAGE, class_means, whitening
from oos_trainers.detectors.distance import DistanceRule, NearestMean, NearestRows
from oos_trainers.encodings.codes import one_hot
from oos_trainers.heads.identity import Identity
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.heads.network import Linear
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class KernelRidgeRegression(Method):
    """Kernel ridge regression toward one-hot codes, under the distance rule."""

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


@dataclass(frozen=True, kw_only=True)
class Knn(Method):
    """The nearest neighbours of the embedding, with no training."""

    name = "knn"

    k: int = 3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {"k": space.suggest_int("k", 1, 10, log=True)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        rows, head = problem.train, Identity()
        classes = tuple(head(rows.inputs).by_class("outputs", rows.labels))
        yield Classifier(one_hot(problem.n_classes), head, NearestRows(classes, self.k))


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(Method):
    """The Mahalanobis distance to the nearest class mean. Lee et al. (2018)."""

    name = "mahalanobis"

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
