"""A classifier with its threshold, and the record of the rows that it has seen."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.core.text import digests, is_unreadable
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier


@dataclass(frozen=True)
class FittedClassifier(Component, kind="fitted"):
    """Everything that a model has learnt: the whole model except its embedders."""

    stored_names: ClassVar = {"held_out": "rehearsal"}

    classes: tuple[str, ...]
    classifier: Classifier
    threshold: float
    trained_on: Ints
    """The digests of the training texts."""
    validated_on: Ints
    """The digests of the validation texts."""
    validation: LabelledScores
    """Out-of-sample scores of the validation texts."""
    calibration: LabelledScores | None = None
    """The scores of the calibration rows, if any. They were not used to train or select it."""
    calibrated_on: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    held_out: LabelledScores | None = None
    """If classes were held out: the scores of the classifier that was trained without them."""

    @property
    def learnt_from(self) -> Ints:
        """The digests of the training and validation texts."""
        return np.append(self.trained_on, self.validated_on)

    def __call__(self, inputs: Inputs) -> DetectorOutput:
        """Score the inputs, and force unreadable texts above the threshold.

        The embedding of an unreadable text may land in a class by chance. Texts that were among the
        training or validation rows keep their scores.
        """
        scores = self.classifier(inputs)
        unreadable = np.flatnonzero(list(map(is_unreadable, inputs.texts)))
        if not unreadable.size:  # `isin` would sort every digest, which takes as long as the head.
            return scores
        unseen = unreadable[~np.isin(digests(inputs[unreadable].texts), self.learnt_from)]
        rejecting_score = self.validation.oos_score.max(initial=self.threshold) + 1e-3
        scores.oos[unseen] = np.maximum(scores.oos[unseen], rejecting_score)
        return scores

    def calibrated(self, rows: Rows) -> Self:
        return replace(self, calibration=self.score(rows), calibrated_on=digests(rows.inputs.texts))

    def score(self, rows: Rows) -> LabelledScores:
        return self(rows.inputs).against(rows.labels)
