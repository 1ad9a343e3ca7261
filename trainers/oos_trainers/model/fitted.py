"""A classifier with its threshold, and the record of the rows that it has seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Example, class_indices, labels_of, texts_of
from oos_trainers.core.text import digests, twin_digests
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.embedder import Embedder
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.confidence import Confidence
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.lexicon import Lexicon
from oos_trainers.model.reader import Reader
from oos_trainers.model.readings import SCORE_STEP, Message, Reading, scores_of
from oos_trainers.model.stored_rows import StoredRows


@dataclass(frozen=True)
class TrafficScores(Component, kind="traffic-scores"):
    """What a model keeps of a sample of live messages. It holds no text."""

    oos_score: Floats
    """Out of sample. It is infinite where a rule answers the message, whatever the threshold."""
    is_drawn_at_random: Mask
    """For each reviewed row."""


@dataclass(frozen=True)
class FittedClassifier(Component, kind="fitted"):
    """Everything that a model has learnt: the whole model except its embedders."""

    classes: tuple[str, ...]
    ensemble: Ensemble
    threshold: float
    trained_on: Ints
    """The digests of the training texts."""
    validated_on: Ints
    """The digests of the validation and reviewed texts."""
    left_out: LeftOutScores
    """Out-of-sample scores of those texts."""
    reader: Reader
    lexicon: Lexicon
    stored_rows: StoredRows | None = None
    confidence: Confidence | None = None
    calibration: LabelledScores | None = None
    """The scores of the calibration rows, if any. They were not used to train or select it."""
    calibrated_on: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    is_calibration_live: bool = False
    """Whether the calibration rows are a sample of traffic."""
    traffic: TrafficScores | None = None
    hand_picked: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    """The digests of the reviewed texts that came in no queue, and so measure nothing."""
    named_rate: tuple[Literal["frr", "far"], float] | None = None
    """The rate that the threshold was set to keep, and its limit."""
    optimism: float = 0.0
    """By about how much picking it flattered its error on the validation rows."""
    protected: dict[str, float] = field(default_factory=dict)
    """The least confidence with which each protected class answers."""

    @property
    def validation(self) -> LabelledScores:
        return self.left_out.validation

    @property
    def live_rows(self) -> tuple[LabelledScores, Mask]:
        """The scores of all labelled texts of live traffic, and which of them are a fair sample."""
        rows = self.left_out.reviewed
        is_fair = (
            self.traffic.is_drawn_at_random if self.traffic else np.zeros(len(rows.labels), bool)
        )
        is_queued = ~np.isin(self.validated_on[self.left_out.reviewed_at], self.hand_picked)
        rows, is_fair = rows[is_queued], is_fair[is_queued]
        # A sample of one kind of row is enough for one rate, but says nothing of the mix.
        if self.is_calibration_live and self.calibration and self.calibration.has_both_kinds:
            is_fair = np.append(is_fair, np.ones(len(self.calibration.labels), bool))
            rows = LabelledScores.concatenate([rows, self.calibration])
        return rows, is_fair

    def digests(self, texts: Sequence[str]) -> Ints:
        """The digest of each text or, if the model has learnt only a twin of it, of that twin."""
        own = digests(texts)
        is_known = np.isin(own, np.append(self.trained_on, self.validated_on))
        if self.stored_rows and not is_known.all():
            twin_of = self.stored_rows.digest_of_twin
            for row, key in zip(
                np.flatnonzero(~is_known), twin_digests(compress(texts, ~is_known)), strict=True
            ):
                own[row] = twin_of.get(key, own[row])
        return own

    def has_learnt(self, texts: Sequence[str]) -> Mask:
        """Which texts are training or validation texts, or their twins."""
        return np.isin(self.digests(texts), np.append(self.trained_on, self.validated_on))

    def without_texts(self) -> Self:
        if not self.stored_rows:
            return self
        cleaner = self.lexicon.cleaner.without_rare_words(self.stored_rows.rows().inputs.cleaned)
        return replace(self, stored_rows=None, lexicon=replace(self.lexicon, cleaner=cleaner))

    def read(self, texts: Sequence[str], embedders: Sequence[Embedder]) -> list[Message]:
        """Find and score the requests of each text. No threshold is applied yet."""
        return self.lexicon.read(texts, self.reader, embedders, lambda x, _: self.ensemble(x))

    def answers(self, readings: Sequence[Reading]) -> DetectorOutput:
        """The scores that users see. Each lies on the side of the threshold that the rules want."""
        classes = np.array([each.classes for each in readings])
        oos = self._with_protection(DetectorOutput(classes, np.array([r.oos for r in readings])))
        is_ruled_out = np.array([each.is_ruled_out for each in readings])
        is_learnt = np.array([each.is_learnt for each in readings]) & ~is_ruled_out
        oos[is_learnt] = np.minimum(oos[is_learnt], self.threshold)
        if is_ruled_out.any():
            rejecting_score = self.validation.oos_score.max(initial=self.threshold) + SCORE_STEP
            oos[is_ruled_out] = np.maximum(oos[is_ruled_out], rejecting_score)
        return DetectorOutput(classes, oos)

    def accepts(self, reading: Reading) -> bool:
        return bool(self.answers([reading]).oos[0] <= self.threshold)

    def with_other_request(self, message: Message) -> Message:
        """If only its class's protection rejects the main request, another one takes its place."""
        main = message.main
        if (
            not (self.protected and message.parts)
            or main.score > self.threshold
            or self.accepts(main)
        ):
            return message
        others = [p for p in message.parts if p.best_class != main.best_class and self.accepts(p)]
        return replace(message, main=min(others, key=lambda part: part.score, default=main))

    def as_answered(self, rows: LabelledScores) -> LabelledScores:
        """Stored scores know nothing of protected classes. These do."""
        scores = DetectorOutput(rows.class_scores, rows.oos_score)
        return replace(rows, oos_score=self._with_protection(scores))

    @property
    def answered_left_out(self) -> LabelledScores:
        """The left-out scores that its rates are reported on."""
        return replace(self.left_out, rows=self.as_answered(self.left_out.rows)).measured

    def _with_protection(self, scores: DetectorOutput) -> Floats:
        """Move an answer that its class is not sure enough of to just past the threshold."""
        if not (self.protected and self.confidence):
            return scores.oos
        least = np.array([self.protected.get(name, 0) for name in self.classes])
        confidences = self.confidence(scores, np.zeros(len(scores.oos), bool))
        is_unsure = confidences < least[scores.classes.argmax(axis=1)]
        return np.where(is_unsure, np.maximum(scores.oos, self.threshold + SCORE_STEP), scores.oos)

    def calibrated(
        self, examples: Sequence[Example], embedders: Sequence[Embedder], is_live: bool
    ) -> Self:
        """Store the rows' scores. That of a text which a rule rejects is infinite."""
        texts = texts_of(examples)
        scores = scores_of([message.main for message in self.read(texts, embedders)])
        return replace(
            self,
            calibration=scores.against(class_indices(labels_of(examples), self.classes)),
            calibrated_on=digests(texts),
            is_calibration_live=is_live,
        )

    def with_traffic(
        self, texts: Sequence[str], embedders: Sequence[Embedder], drawn_at_random: Sequence[str]
    ) -> Self:
        """Store the scores that future messages like these would get.

        A reviewed text that came once stands for new texts, so it gets its left-out score. Any
        other learnt text will come again, and a rule will then give it its label.
        """
        readings = [message.main for message in self.read(texts, embedders)]
        scores, keys = scores_of(readings).oos, self.digests(texts)
        is_seen = self.has_learnt(texts) | [each.is_learnt for each in readings]
        is_rejected = self.answers(readings).oos > self.threshold
        scores[is_seen] = np.where(is_rejected[is_seen], np.inf, -np.inf)
        reviewed = self.validated_on[self.left_out.reviewed_at]
        for key, score in zip(reviewed, self.left_out.reviewed.oos_score, strict=True):
            if np.sum(keys == key) == 1:
                scores[keys == key] = score
        return replace(
            self, traffic=TrafficScores(scores, np.isin(reviewed, digests(drawn_at_random)))
        )
