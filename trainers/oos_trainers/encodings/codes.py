"""The encodings that need no search."""

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.training.problem import Problem

# NumPy freezes RandomState's stream, unlike Generator's, so a logged seed stays good. Reseeding one
# is fifty times as fast as making a new one, which would take half of the screen's time.
_STREAM = np.random.RandomState()


def one_hot(n_classes: int) -> Floats:
    return np.eye(n_classes, dtype=np.float32)


def random_codes(
    n_classes: int, dimensions: int, seed: int, positions: Ints | None = None
) -> Floats:
    """R(N): codes uniform in [-1, 1]^N.

    With a problem's `class_positions`, a class keeps its code while others are held out.
    """
    _STREAM.seed(seed)
    count = n_classes if positions is None else positions.max() + 1
    codes = _STREAM.uniform(-1, 1, (count, dimensions)).astype(np.float32)
    return codes if positions is None else codes[positions]


def random_codes_for(problem: Problem, dimensions: int, seed: int) -> Floats:
    return random_codes(problem.n_classes, dimensions, seed, problem.class_positions)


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
