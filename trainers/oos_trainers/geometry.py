"""Distances and means of rows of vectors."""

import numpy as np

from oos_trainers.arrays import Floats, Ints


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
