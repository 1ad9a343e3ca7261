"""Kernel ridge regression with a Gaussian kernel: a head that is linear in its targets."""

from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import squared_distances
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.heads.base import Activations, Head

MAX_LANDMARKS: Final = 2048


@dataclass(frozen=True)
class KernelRidge(Head, kind="kernel-ridge"):
    """outputs(x) = sum over landmarks l of exp(-gamma |x - l|^2) weights[l].

    Every training row is a landmark, up to `MAX_LANDMARKS`. Past that they are a sample
    (Nystroem's method), so memory does not grow with the square of the rows.
    """

    landmarks: Floats
    weights: Floats
    gamma: float

    @classmethod
    def fit(
        cls, rows: Rows, codes: Floats, *, seed: int, gamma: float = 1.0, ridge: float = 0.1
    ) -> Self:
        vectors, targets = rows.inputs.vectors.astype(np.float64), codes[rows.labels]
        system: Floats
        if len(rows) <= MAX_LANDMARKS:
            landmarks = vectors
            system = _kernel(vectors, vectors, gamma) + ridge * np.eye(len(rows))
        else:
            landmarks = np.random.default_rng(seed).choice(vectors, MAX_LANDMARKS, replace=False)
            system, targets = _normal_equations(vectors, targets, landmarks, gamma, ridge)
        from scipy.linalg import solve  # Only fitting needs it, and it is slow to import.

        weights = solve(system, targets, assume_a="pos")
        return cls(landmarks.astype(np.float32), weights.astype(np.float32), gamma)

    def toward(self, codes: Floats) -> Self:
        """Convert a head fitted to one-hot targets into the one that `codes` would give."""
        return replace(self, weights=self.weights @ codes)

    def __call__(self, inputs: Inputs) -> Activations:
        return Activations(hidden=inputs.vectors, outputs=self.outputs(inputs.vectors))

    def outputs(self, vectors: Floats) -> Floats:
        return _kernel(vectors, self.landmarks, self.gamma) @ self.weights


def _kernel(rows: Floats, landmarks: Floats, gamma: float) -> Floats:
    return np.asarray(np.exp(-gamma * squared_distances(rows, landmarks)))


def _normal_equations(
    vectors: Floats, targets: Floats, landmarks: Floats, gamma: float, ridge: float
) -> tuple[Floats, Floats]:
    # The small diagonal keeps the system definite when two landmarks are the same text.
    system = ridge * _kernel(landmarks, landmarks, gamma) + 1e-5 * np.eye(len(landmarks))
    projected = np.zeros((len(landmarks), targets.shape[1]))
    for start in range(0, len(vectors), MAX_LANDMARKS):
        block = slice(start, start + MAX_LANDMARKS)
        features = _kernel(vectors[block], landmarks, gamma)
        system += features.T @ features
        projected += features.T @ targets[block]
    return system, projected
