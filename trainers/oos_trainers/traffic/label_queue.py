"""Chooses the texts to label: half at random, to measure a model, and half to teach it most.

Kernel ridge regression is the mean of a Gaussian process. Let C be that process's covariance over
the traffic, given the learnt rows. A label for text i lowers the variance at text j by
C_ij^2 / (C_ii + ridge). The queue takes the text that lowers the weighted sum of the variances
most, conditions on it, and repeats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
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
    is_drawn_at_random: bool


def label_queue(
    traffic: ScoredTraffic, fitted: FittedClassifier, size: int, disputed: Sequence[int] = ()
) -> list[QueuedText]:
    """The two kinds of text take turns, so that a queue which is filled in part has both.

    The chosen half is of `disputed` texts while there are any. The queue is shorter if the traffic
    has too few new texts.
    """
    pool = traffic.sample(traffic.is_new, max(MAX_TRAFFIC, size))
    if not len(pool):
        return []
    similarity, covariance = _posterior(traffic.inputs[pool], fitted)
    counts = traffic.counts[pool]
    weights = np.sqrt(counts, dtype=np.float32)  # Or a few greetings would outweigh all the rest.
    scale = traffic.counts[traffic.is_new].sum() / counts.sum()
    is_open = np.ones(len(pool), dtype=bool)

    def take(row: int, is_drawn_at_random: bool) -> QueuedText:
        column = covariance[row] / np.sqrt(covariance[row, row] + RIDGE)
        covariance[:] -= np.outer(column, column)
        is_open[(similarity[row] >= NEAR_DUPLICATE) | (np.arange(len(pool)) == row)] = False
        similar = round(scale * (counts[similarity[row] > ALIKE].sum() - 1))
        return QueuedText(int(pool[row]), max(similar, 0), is_drawn_at_random)

    # Each message has the same chance, so a text that came often is likelier.
    n_drawn, rng = min(size // 2, len(pool)), np.random.default_rng(0)
    drawn = [
        take(row, True) for row in rng.choice(len(pool), n_drawn, False, counts / counts.sum())
    ]
    chosen: list[QueuedText] = []
    while len(chosen) < size - n_drawn and is_open.any():
        gains = np.square(covariance) @ weights / (covariance.diagonal() + RIDGE)
        preferred = is_open & np.isin(pool, disputed)
        chosen.append(
            take(
                int(np.argmax(np.where(preferred if preferred.any() else is_open, gains, -np.inf))),
                False,
            )
        )
    return [each for pair in zip_longest(chosen, drawn) for each in pair if each]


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
