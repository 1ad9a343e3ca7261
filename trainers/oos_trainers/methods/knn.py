"""Nearest neighbours of the embedding, with no training."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.detectors.nearest_rows import NearestRows
from oos_trainers.encodings.codes import one_hot
from oos_trainers.heads.identity import Identity
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Knn(Method):
    name = "knn"
    adds_classes = True

    k: int = 3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {"k": space.suggest_int("k", 1, 10, log=True)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        rows, head = problem.train, Identity()
        classes = tuple(head(rows.inputs).by_class("outputs", rows.labels))
        yield Classifier(one_hot(problem.n_classes), head, NearestRows(classes, self.k))
