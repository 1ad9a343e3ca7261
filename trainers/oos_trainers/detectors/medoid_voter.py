"""Weibull models of the distance to each class's medoids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final, Literal, Self, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import distances, eucos, whitening
from oos_trainers.detectors.base import Vote, Voter
from oos_trainers.detectors.weibull import Weibull

Distance: TypeAlias = Literal["mahalanobis", "eucos"]

MAX_MEDOID_CANDIDATES: Final = 1000


@dataclass(frozen=True)
class MedoidVoter(Voter, kind="medoid-voter"):
    """The Weibull voter of Prakhya, Venkataram and Kalita, section IV-A.

    A text's distance to a class is its mean distance to the k medoids. The text is unknown when
    1 - the sum of its inclusion probabilities exceeds the largest of them.
    """

    whitener: Floats | None
    """The whitening matrix for the Mahalanobis distance. None selects the Eucos distance."""
    k: int
    tail_size: int
    medoids: tuple[Floats, ...] = ()
    spreads: tuple[Floats, ...] = ()
    """For each class, the mean distance from each of its rows to its medoids."""
    tails: tuple[Weibull, ...] = ()

    @classmethod
    def fit(
        cls, classes: Sequence[Floats], distance: Distance, *, k: int, tail_size: int, seed: int
    ) -> Self:
        voter = cls(whitening(classes) if distance == "mahalanobis" else None, k, tail_size)
        for vectors in classes:
            voter = voter._with_medoids_of(vectors, seed)
        return voter.with_tail_size(tail_size)

    def with_class(self, vectors: Floats, seed: int) -> Self:
        return self._with_medoids_of(vectors, seed).with_tail_size(self.tail_size)

    def with_tail_size(self, tail_size: int) -> Self:
        pooled = np.concatenate(self.spreads)
        tails = tuple(Weibull.fit(spread, tail_size, pooled) for spread in self.spreads)
        return replace(self, tail_size=tail_size, tails=tails)

    def __call__(self, vectors: Floats) -> Vote:
        to_medoids = self._distances(self._whitened(vectors), np.concatenate(self.medoids))
        ends = np.cumsum([len(medoids) for medoids in self.medoids])
        to_classes = [block.mean(axis=1) for block in np.split(to_medoids, ends[:-1], axis=1)]
        tails = zip(self.tails, to_classes, strict=True)
        inclusion = 1 - np.column_stack([tail.outlier_probability(d) for tail, d in tails])
        is_known = 1 - inclusion.sum(axis=1) <= inclusion.max(axis=1)
        # The probabilities round to 0 just past a tail, so the margin is a distance instead:
        # how far the text is from being included in any class with probability 1/2.
        beyond = np.column_stack(to_classes) - [tail.median for tail in self.tails]
        margin = beyond.min(axis=1) / max(np.concatenate(self.spreads).std(), 1e-6)
        return Vote(-np.column_stack(to_classes), np.where(is_known, margin.clip(max=0), margin))

    def _with_medoids_of(self, vectors: Floats, seed: int) -> Self:
        from kmedoids import fasterpam  # It imports scikit-learn, which predicting does not need.

        rows = self._whitened(vectors)
        candidates = np.random.default_rng(seed).permutation(rows)[:MAX_MEDOID_CANDIDATES]
        between = np.maximum(self._distances(candidates, candidates), 0)
        found = fasterpam(between, min(self.k, len(candidates)), init="build", n_cpu=1)
        medoids = candidates[found.medoids]
        spread = self._distances(rows, medoids).mean(axis=1)
        return replace(self, medoids=(*self.medoids, medoids), spreads=(*self.spreads, spread))

    def _whitened(self, vectors: Floats) -> Floats:
        return vectors if self.whitener is None else vectors @ self.whitener

    def _distances(self, rows: Floats, points: Floats) -> Floats:
        return eucos(rows, points) if self.whitener is None else distances(rows, points)
