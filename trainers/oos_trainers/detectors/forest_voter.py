"""An Isolation Forest for each class. scikit-learn grows them; they are kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np
from scipy.special import digamma

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.detectors.base import Vote, Voter

TREES: Final = 50
LEAF: Final = -1


@dataclass(frozen=True)
class Forest(Component, kind="isolation-forest"):
    """An Isolation Forest, with the nodes of its trees concatenated. A leaf is its own child."""

    roots: Ints
    children: Ints
    feature: Ints
    cut: Floats
    height: Floats
    """The path length: a leaf's depth, plus the expected depth needed to isolate its rows."""

    @classmethod
    def fit(cls, vectors: Floats, seed: int) -> Self:
        from sklearn.ensemble import IsolationForest  # Predicting does not need it.

        grown = IsolationForest(n_estimators=TREES, random_state=seed).fit(vectors)
        trees = [estimator.tree_ for estimator in grown.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs == LEAF, np.arange(len(pairs))[:, None], pairs))
        heights = [t.compute_node_depths() - 1 + _mean_depth(t.n_node_samples) for t in trees]
        return cls(
            roots,
            np.concatenate(children, dtype=np.int32),
            np.concatenate([tree.feature.clip(min=0) for tree in trees], dtype=np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate(heights, dtype=np.float32),
        )

    def __call__(self, vectors: Floats) -> Floats:
        """Return each row's mean path length over the trees. Outliers have short paths."""
        rows = np.arange(len(vectors))[:, None]
        nodes = np.tile(self.roots, (len(vectors), 1))
        while True:
            goes_right = vectors[rows, self.feature[nodes]] > self.cut[nodes]
            nodes, before = self.children[nodes, goes_right.astype(int)], nodes
            if np.array_equal(nodes, before):
                return np.asarray(self.height[nodes].mean(axis=1, dtype=np.float64))


@dataclass(frozen=True)
class ForestVoter(Voter, kind="forest-voter"):
    """Scores each class by its forest's path length, min-max scaled on the class's own rows.

    A text is unknown if it falls below the minimum of every class.
    """

    forests: tuple[Forest, ...] = ()
    ranges: tuple[tuple[float, float], ...] = ()

    @classmethod
    def fit(cls, classes: Sequence[Floats], seed: int) -> Self:
        voter = cls()
        for vectors in classes:
            voter = voter.with_class(vectors, seed)
        return voter

    def with_class(self, vectors: Floats, seed: int) -> Self:
        forest = Forest.fit(vectors, seed)
        heights = forest(vectors)
        span = (float(heights.min()), float(heights.max()))
        return replace(self, forests=(*self.forests, forest), ranges=(*self.ranges, span))

    def __call__(self, vectors: Floats) -> Vote:
        low, high = np.array(self.ranges).T
        heights = np.column_stack([forest(vectors) for forest in self.forests])
        # A forest of one or two rows gives all texts the same path length, so it accepts none.
        scaled = np.where(high - low > 1e-3, (heights - low) / np.maximum(high - low, 1e-3), -1)
        return Vote(affinity=scaled, margin=-scaled.max(axis=1))


def _mean_depth(rows: Ints) -> Floats:
    """The mean path length of an unsuccessful search in a random binary tree of `rows` rows."""
    return np.asarray(2 * (digamma(rows) + np.euler_gamma) - 2 * (rows - 1) / rows)
