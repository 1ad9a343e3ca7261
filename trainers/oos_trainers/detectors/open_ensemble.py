"""The open-set ensemble."""

from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.detectors.base import DetectorOutput, IncrementalDetector, Voter
from oos_trainers.detectors.forest_voter import ForestVoter
from oos_trainers.detectors.medoid_voter import MedoidVoter
from oos_trainers.heads.base import Activations, Layer

VOTERS: Final = ("eucos", "mahalanobis", "isolation-forest")


@dataclass(frozen=True)
class OpenEnsemble(IncrementalDetector, kind="open-ensemble"):
    """A majority vote of three voters, with ties going to the first.

    Prakhya, Venkataram and Kalita, section IV-A. The score is the median of the voters' margins. It
    is above 0 exactly when most of them say "unknown", so the paper's vote is one threshold on a
    continuous score.
    """

    layer: Layer
    voters: tuple[Voter, ...]

    @classmethod
    def fit(
        cls,
        activations: Activations,
        labels: Ints,
        *,
        layer: Layer,
        k: int,
        tail_size: int,
        seed: int,
    ) -> Self:
        classes = activations.by_class(layer, labels)
        voters = (
            MedoidVoter.fit(classes, "eucos", k=k, tail_size=tail_size, seed=seed),
            MedoidVoter.fit(classes, "mahalanobis", k=k, tail_size=tail_size, seed=seed),
            ForestVoter.fit(classes, seed),
        )
        return cls(layer, voters)

    def with_class(self, activations: Activations, seed: int) -> Self:
        vectors = activations.of(self.layer)
        return replace(self, voters=tuple(v.with_class(vectors, seed) for v in self.voters))

    def __call__(self, activations: Activations) -> DetectorOutput:
        ballots = [voter(activations.of(self.layer)) for voter in self.voters]
        first = ballots[0].affinity
        classes = np.arange(first.shape[1])
        votes = sum(ballot.affinity.argmax(axis=1)[:, None] == classes for ballot in ballots)
        tie_break = 0.5 + np.arctan(first) / np.pi
        return DetectorOutput(
            classes=(votes + tie_break) / (len(ballots) + 1),
            oos=np.median([ballot.margin for ballot in ballots], axis=0),
        )
