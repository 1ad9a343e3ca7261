"""Nearest class mean, with the metric learning of Mensink et al. (2013)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np
import torch
from torch import Tensor, nn

from oos_trainers.core.geometry import class_means
from oos_trainers.core.tensors import as_array, as_tensor
from oos_trainers.detectors.nearest_mean import NearestMean
from oos_trainers.heads.linear import Linear
from oos_trainers.methods.base import STEPS, Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.adam import Adam, shuffled_batches
from oos_trainers.training.problem import Problem

STARTING_SCALE: Final = 4.0
"""Scales the initial projection, as unit vectors are too close for a softmax over distances."""


@dataclass(frozen=True, kw_only=True)
class NearestClassMean(Method):
    """Learns a low-rank W under which softmax(-|W x - W mean|^2 / 2) predicts the class."""

    name = "ncm"
    adds_classes = True

    rank: int = 128
    learning_rate: float = 1e-3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "rank": space.suggest_int("rank", 32, 384, log=True),
            "learning_rate": space.suggest_float("learning_rate", 5e-4, 5e-3, log=True),
        }

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        torch.manual_seed(seed)
        rows = problem.train
        means = class_means(rows.inputs.vectors, rows.labels)
        vectors, centres = as_tensor(rows.inputs.vectors), as_tensor(means)

        principal_axes = np.linalg.eigh(np.cov(rows.inputs.vectors.T))[1][:, ::-1].T[: self.rank]
        metric = nn.Linear(1, 1, bias=False)
        metric.weight = nn.Parameter(as_tensor(STARTING_SCALE * principal_axes).contiguous())
        optimiser = Adam(metric, self.learning_rate)

        def loss(projected: Tensor, labels: Tensor) -> Tensor:
            codes = metric(centres)
            logits = projected @ codes.T - codes.square().sum(dim=1) / 2
            return nn.functional.cross_entropy(logits, labels)

        for _ in range(STEPS):
            optimiser.run(shuffled_batches(vectors, as_tensor(rows.labels), epochs=1), loss)
            weights = as_array(metric.weight)
            codes = means @ weights.T
            yield Classifier(codes, Linear(weights, np.zeros_like(codes[0])), NearestMean(codes))
