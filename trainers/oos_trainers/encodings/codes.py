"""The encodings that need no search."""

import threading

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.training.problem import Problem

# NumPy freezes RandomState's stream, unlike Generator's, so a logged seed stays good. Reseeding one
# is fifty times as fast as making a new one, which would take half of the screen's time.
_STREAM, _STREAM_LOCK = np.random.RandomState(), threading.Lock()


def one_hot(n_classes: int) -> Floats:
    return np.eye(n_classes, dtype=np.float32)


def random_codes(n_classes: int, dimensions: int, seed: int) -> Floats:
    """R(N): codes uniform in [-1, 1]^N."""
    with _STREAM_LOCK:
        _STREAM.seed(seed)
        return _STREAM.uniform(-1, 1, (n_classes, dimensions)).astype(np.float32)


def random_codes_for(problem: Problem, dimensions: int, seed: int) -> Floats:
    """A class keeps its code while others are left out."""
    if (positions := problem.class_positions) is None:
        return random_codes(problem.n_classes, dimensions, seed)
    return random_codes(positions.max() + 1, dimensions, seed)[positions]


def class_mean_codes(cosines: Floats) -> Floats:
    """Unit codes with the given cosines between classes: the matrix's symmetric square root."""
    variances, axes = np.linalg.eigh(cosines.astype(np.float64))
    return np.asarray(axes * np.sqrt(np.maximum(variances, 0)) @ axes.T, dtype=np.float32)


def centred_cosines(cosines: Floats) -> Floats:
    """The cosines between the same unit vectors, once their mean has been subtracted."""
    centring = np.eye(len(cosines)) - 1 / len(cosines)
    products = centring @ cosines @ centring
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.asarray(products / np.outer(lengths, lengths))


def extended_codes(codes: Floats, cosines: Floats) -> Floats:
    """Add codes for the last classes of `cosines`, and keep the distances between the old ones.

    Each class's mean is written as a mix of the old classes' means, plus a remainder. Its code is
    that mix of the old codes, with the remainder in new dimensions.
    """
    n_old, length = len(codes), np.linalg.norm(codes, axis=1).mean()
    old, between, new = cosines[:n_old, :n_old], cosines[n_old:, :n_old], cosines[n_old:, n_old:]
    mix = between @ np.linalg.pinv(old, hermitian=True)
    remainder = length * class_mean_codes(new - mix @ between.T)
    padding = np.zeros((n_old, len(new)))
    return np.block([[codes, padding], [mix @ codes, remainder]]).astype(np.float32)


def paper_dimensions(n_classes: int) -> list[int]:
    """The values of N in Pinhanez and Cavalin, who use a wider set for many classes."""
    few, many = (10, 15, 20, 25, 30, 40, 50, 100, 150), (10, 20, 30, 40, 50, 100, 150, 300)
    return sorted({*(many if n_classes > 100 else few), min(n_classes, max(many))})
