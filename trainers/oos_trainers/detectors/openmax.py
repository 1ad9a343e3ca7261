"""OpenMax."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.geometry import eucos
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.detectors.weibull import Weibull
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class OpenMax(Detector, kind="openmax"):
    """Bendale and Boult, Towards Open Set Deep Networks (2016).

    The class of rank r <= alpha gives the share w (alpha + 1 - r) / alpha of its logit to an
    unknown class, w being the probability that the text is an outlier of that class. They reject
    when the unknown class wins or the winner is improbable, so the score is 1 - the largest
    probability of a known class. If the head has a last output for out of scope, the unknown
    class's logit starts from that.
    """

    means: Floats
    tails: tuple[Weibull, ...]
    alpha: int
    scale: float = 1.0
    """The factor that makes logits of the outputs. A regression's lie between 0 and 1."""

    @classmethod
    def fit(
        cls, outputs: Floats, labels: Ints, *, tail_size: int, alpha: int, scale: float = 1.0
    ) -> Self:
        logits = scale * outputs
        is_correct = logits.argmax(axis=1) == labels
        members = [labels == label for label in range(logits.shape[1])]
        # A class with no correctly classified row is modelled on all of its rows.
        models = [logits[rows & is_correct if is_correct[rows].any() else rows] for rows in members]
        means = np.stack([rows.mean(axis=0) for rows in models])
        spreads = [eucos(rows, mean[None])[:, 0] for rows, mean in zip(models, means, strict=True)]
        pooled = np.concatenate(spreads)
        tails = tuple(Weibull.fit(spread, tail_size, pooled) for spread in spreads)
        return cls(means, tails, min(alpha, len(means)), scale)

    def with_known_classes(self, known: Ints) -> Self:
        tails = tuple(self.tails[label] for label in known)
        return replace(self, means=self.means[np.ix_(known, known)], tails=tails)

    def __call__(self, activations: Activations) -> DetectorOutput:
        scaled = self.scale * activations.outputs.astype(np.float64)
        logits, unknown = np.hsplit(scaled, [len(self.means)])
        to_means = zip(self.tails, eucos(logits, self.means).T, strict=True)
        outlying = np.column_stack([tail.outlier_probability(d) for tail, d in to_means])
        ranks = np.argsort(np.argsort(-logits, axis=1), axis=1)
        given_up = logits * outlying * np.maximum(self.alpha - ranks, 0) / self.alpha
        revised = np.column_stack([logits - given_up, given_up.sum(axis=1) + unknown.sum(axis=1)])
        # Revision can demote an outlier's best class, so the ranking stays the head's own.
        return DetectorOutput(
            softmax(logits, axis=1), 1 - softmax(revised, axis=1)[:, :-1].max(axis=1)
        )
