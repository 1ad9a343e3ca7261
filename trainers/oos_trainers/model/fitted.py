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
    """Everything in a model that a search learnt."""

    stored_names: ClassVar = {"held_out": "rehearsal"}

    classes: tuple[str, ...]
    classifier: Classifier
    threshold: float
    trained_on: Ints
    """The digests of the training texts."""
    validated_on: Ints
    """The digests of the validation texts."""
    validation: LabelledScores
    """Their scores, each from a classifier that had not learnt from that text."""
    calibration: LabelledScores | None = None
    """The scores of rows that neither trained nor picked it, if it has been given any."""
    calibrated_on: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    held_out: LabelledScores | None = None
    """If classes stood in for out-of-scope rows: the scores of the classifier without them."""

    @property
    def learnt_from(self) -> Ints:
        """The digests of the texts that trained or picked it."""
        return np.append(self.trained_on, self.validated_on)

    def __call__(self, inputs: Inputs) -> DetectorOutput:
        """An unreadable text embeds somewhere, and may land in a class. It is rejected by rule."""
        scores = self.classifier(inputs)
        unreadable = np.flatnonzero(list(map(is_unreadable, inputs.texts)))
        if not unreadable.size:  # `isin` would sort every digest, which takes as long as the head.
            return scores
        untaught = unreadable[~np.isin(digests(inputs[unreadable].texts), self.learnt_from)]
        beyond_all = self.validation.oos_score.max(initial=self.threshold) + 1e-3
        scores.oos[untaught] = np.maximum(scores.oos[untaught], beyond_all)
        return scores

    def calibrated(self, rows: Rows) -> Self:
        return replace(self, calibration=self.score(rows), calibrated_on=digests(rows.inputs.texts))

    def score(self, rows: Rows) -> LabelledScores:
        return self(rows.inputs).against(rows.labels)
