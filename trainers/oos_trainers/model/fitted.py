"""A classifier with its threshold, and the record of the rows that it has seen."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Final, Literal, Self

import numpy as np

from oos_trainers.core.arrays import Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import OOS, Inputs, Rows
from oos_trainers.core.text import digests, is_unreadable
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.cleaning import TextCleaner
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.confidence import Confidence
from oos_trainers.model.learnt_texts import LearntTexts, consists_of
from oos_trainers.model.stored_rows import StoredRows

SCORE_STEP: Final = 1e-3
"""The amount by which a rule moves a score past the one that it must beat."""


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
    """With too few out-of-scope rows: scores in which unseen classes play their part."""
    cleaner: TextCleaner | None = None
    """Models saved before format 3 read texts as they are typed."""
    learnt_texts: LearntTexts | None = None
    stored_rows: StoredRows | None = None
    confidence: Confidence | None = None
    named_rate: tuple[Literal["frr", "far"], float] | None = None
    """The rate that the threshold was set to keep, and its limit."""
    optimism: float = 0.0
    """By about how much picking it flattered its error on the validation rows."""

    @property
    def learnt_from(self) -> Ints:
        """The digests of the training and validation texts."""
        return np.append(self.trained_on, self.validated_on)

    def __call__(self, inputs: Inputs) -> DetectorOutput:
        """Score the inputs, and then apply two rules that overrule the classifier.

        An unreadable text is rejected, because its embedding may land in a class by chance. A text
        that was learnt under one label gets that label.
        """
        scores, rejected = self.classifier(inputs), self._unreadable(inputs)
        if self.learnt_texts:
            rows, labels = self.learnt_texts.find(inputs)
            rejected[rows] = labels == OOS
            rows, labels = rows[labels != OOS], labels[labels != OOS]
            scores.oos[rows] = np.minimum(scores.oos[rows], self.threshold)
            wrong = scores.classes[rows].argmax(axis=1) != labels
            rows, labels = rows[wrong], labels[wrong]
            scores.classes[rows, labels] = scores.classes[rows].max(axis=1) + SCORE_STEP
        if rejected.any():
            rejecting_score = self.validation.oos_score.max(initial=self.threshold) + SCORE_STEP
            scores.oos[rejected] = np.maximum(scores.oos[rejected], rejecting_score)
        return scores

    def calibrated(self, rows: Rows) -> Self:
        """Store the rows' scores. An unreadable text's is infinite: no threshold accepts it."""
        scores = self.classifier.score(rows)
        scores.oos_score[self._unreadable(rows.inputs)] = np.inf
        return replace(self, calibration=scores, calibrated_on=digests(rows.inputs.texts))

    def score(self, rows: Rows) -> LabelledScores:
        return self(rows.inputs).against(rows.labels)

    def _unreadable(self, inputs: Inputs) -> Mask:
        """Which texts are unreadable, apart from those that were taught as in scope."""
        unreadable = np.array(list(map(is_unreadable, inputs.texts)), dtype=bool)
        texts = inputs[unreadable].texts
        if self.learnt_texts:
            taught = self.learnt_texts.taught_symbols
            unreadable[unreadable] = [not consists_of(text, taught) for text in texts]
        elif texts:
            in_scope = np.append(self.trained_on, self.validated_on[~self.validation.is_oos])
            unreadable[unreadable] = ~np.isin(digests(texts), in_scope)
        return unreadable
