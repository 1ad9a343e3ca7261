"""Distances and means of rows of vectors."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints

SHRINKAGE: Final = 0.3


def squared_distances(rows: Floats, points: Floats) -> Floats:
    """(rows, points), by one matrix product."""
    lengths = np.sum(rows**2, axis=1, keepdims=True) + np.sum(points**2, axis=1)
    return np.asarray(np.maximum(lengths - 2 * rows @ points.T, 0))


def distances(rows: Floats, points: Floats) -> Floats:
    # In single precision the product cancels badly for a row that is close to its point.
    return np.sqrt(squared_distances(rows.astype(np.float64), points.astype(np.float64)))


def unit_length(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))


def class_means(rows: Floats, labels: Ints) -> Floats:
    """A mean for each label that occurs, in the labels' order."""
    return np.stack([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def eucos(rows: Floats, points: Floats) -> Floats:
    """Bendale and Boult's blend: |a - b| / 200 + 1 - cos(a, b)."""
    cosines = unit_length(rows.astype(np.float64)) @ unit_length(points.astype(np.float64)).T
    return np.asarray(distances(rows, points) / 200 + 1 - cosines)


def whitening(classes: Sequence[Floats], shrinkage: float = SHRINKAGE) -> Floats:
    """The matrix after which distance is Mahalanobis distance, on the classes' shared covariance.

    The plain covariance of a few hundred rows is singular, so it is shrunk toward a sphere.
    """
    residuals = np.concatenate([rows - rows.mean(axis=0) for rows in classes], dtype=np.float64)
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    shrunk = (1 - shrinkage) * variances + shrinkage * variances.mean() + 1e-9
    return np.asarray(axes / np.sqrt(shrunk), dtype=np.float32)
