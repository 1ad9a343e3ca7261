"""Distances and means of rows of vectors."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints

SHRINKAGE: Final = 0.3


def squared_distances(rows: Floats, points: Floats) -> Floats:
    """Squared Euclidean distances of shape (rows, points), computed with one matrix product."""
    lengths = np.sum(rows**2, axis=1, keepdims=True) + np.sum(points**2, axis=1)
    return np.asarray(np.maximum(lengths - 2 * rows @ points.T, 0))


def distances(rows: Floats, points: Floats) -> Floats:
    # Single precision suffers catastrophic cancellation when a row is close to a point.
    return np.sqrt(squared_distances(rows.astype(np.float64), points.astype(np.float64)))


def unit_length(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))


def class_means(rows: Floats, labels: Ints) -> Floats:
    """Return the mean vector of each label that occurs, in ascending order of label."""
    return np.stack([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def eucos(rows: Floats, points: Floats) -> Floats:
    """The Euclidean-cosine distance of Bendale and Boult: |a - b| / 200 + 1 - cos(a, b)."""
    cosines = unit_length(rows.astype(np.float64)) @ unit_length(points.astype(np.float64)).T
    return np.asarray(distances(rows, points) / 200 + 1 - cosines)


def whitening(classes: Sequence[Floats], shrinkage: float = SHRINKAGE) -> Floats:
    """Return the whitening matrix of the covariance that the classes share.

    Euclidean distance between whitened vectors is Mahalanobis distance. The sample covariance of a
    few hundred rows is singular, so it is shrunk toward a multiple of the identity.
    """
    residuals = np.concatenate([rows - rows.mean(axis=0) for rows in classes], dtype=np.float64)
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    shrunk = (1 - shrinkage) * variances + shrinkage * variances.mean() + 1e-9
    return np.asarray(axes / np.sqrt(shrunk), dtype=np.float32)
