"""Chooses the texts whose labels would teach a model most.

Kernel ridge regression is the mean of a Gaussian process. Let C be that process's covariance over
the traffic, given the learnt rows. A label for text i lowers the variance at text j by
C_ij^2 / (C_ii + ridge). The queue takes the text that lowers the weighted sum of the variances
most, conditions on it, and repeats.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.core.text import digests
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.traffic.scored import ScoredTraffic, similarities

MAX_TRAFFIC: Final = 3000
MAX_LEARNT: Final = 3000
NGRAM_SHARE, GAMMA, RIDGE = 0.3, 0.8, 0.1
"""These are the defaults of `fusion`."""
NEAR_DUPLICATE: Final = 0.85
ALIKE: Final = 0.5


@dataclass(frozen=True)
class QueuedText:
    position: int
    """Its index in the traffic."""
    similar: int
    """About how many other texts of the traffic are like it."""


def label_queue(traffic: ScoredTraffic, fitted: FittedClassifier, size: int) -> list[QueuedText]:
    """The queue, the most useful text first. It is shorter if the traffic has too few new texts."""
    pool = traffic.sample(traffic.is_new, max(MAX_TRAFFIC, size))
    if not len(pool):
        return []
    similarity, covariance = _posterior(traffic.inputs[pool], fitted)
    counts = traffic.counts[pool]
    weights = np.sqrt(counts, dtype=np.float32)  # Or a few greetings would outweigh all the rest.
    scale = traffic.counts[traffic.is_new].sum() / counts.sum()
    is_open = np.ones(len(pool), dtype=bool)
    queue: list[QueuedText] = []
    while len(queue) < size and is_open.any():
        gains = np.square(covariance) @ weights / (covariance.diagonal() + RIDGE)
        best = int(np.argmax(np.where(is_open, gains, -np.inf)))
        column = covariance[best] / np.sqrt(covariance[best, best] + RIDGE)
        covariance -= np.outer(column, column)
        is_open &= similarity[best] < NEAR_DUPLICATE
        is_open[best] = False
        similar = round(scale * (counts[similarity[best] > ALIKE].sum() - 1))
        queue.append(QueuedText(int(pool[best]), max(similar, 0)))
    return queue


def _posterior(inputs: Inputs, fitted: FittedClassifier) -> tuple[Floats, Floats]:
    """The texts' similarities, and their covariance given the learnt rows, if those are stored."""
    count = len(inputs)
    if fitted.stored_rows:
        learnt = fitted.stored_rows.rows().inputs
        kept = np.argsort(digests(learnt.texts))[:MAX_LEARNT]
        inputs = Inputs.concatenate([inputs, learnt[kept]])
    similarity = similarities(inputs, NGRAM_SHARE)
    kernel = np.exp(2 * GAMMA * (similarity - 1))
    among, between, system = kernel[:count, :count], kernel[count:, :count], kernel[count:, count:]
    system[np.diag_indices_from(system)] += RIDGE
    explained = solve_triangular(cholesky(system, lower=True), between, lower=True)
    return similarity[:count, :count], among - explained.T @ explained
