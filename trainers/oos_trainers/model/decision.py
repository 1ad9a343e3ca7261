"""Turns raw scores into answers. It alone holds the threshold; `Goal` fits it."""

from dataclasses import dataclass, replace
from typing import Final, Literal, TypeVar

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.metrics.scores import Reason, Scores
from oos_trainers.model.confidence import Confidence

MARGIN: Final = 1e-3
"""By how much a score that users see passes the one that a rule needs it to beat."""

ScoresT = TypeVar("ScoresT", bound=Scores)


@dataclass(frozen=True)
class OperatingPoint(Component, kind="operating-point"):
    """A rate that the user named, and the rows on which the threshold was set for it."""

    rate: Literal["frr", "far"]
    most: float
    rows: int
    basis: Literal["calibration", "traffic", "validation", "stand-ins"]
    """Only calibration rows carry the guarantee. The others give an estimate."""
    is_live: bool = False
    """Whether those rows are texts of live traffic. Otherwise they are from the user's file."""

    def __str__(self) -> str:
        verb = "held to" if self.basis == "calibration" else "set to about"
        which = {
            "calibration": "that neither trained nor picked the model",
            "traffic": "that a person labelled",
            "validation": "that also picked the model",
            "stand-ins": "of left-out classes",
        }
        aim = f"{self.rate.upper()} is {verb} {self.most:g}"
        rows = f"{self.rows} rows {which[self.basis]}"
        if self.is_live:
            return f"{aim} on live traffic, by {rows}"
        return f"{aim} only on texts like the data file's, by {rows}. Live traffic may differ"


@dataclass(frozen=True)
class Decision(Component, kind="decision"):
    threshold: float
    top_score: float
    """The highest score of a validation row. A text that a rule rejects is shown above it."""
    confidence: Confidence | None = None
    least_confidences: Floats | None = None
    """If a class is protected, what each class needs to answer. The others need 0."""
    operating_point: OperatingPoint | None = None

    def __call__(self, raw: ScoresT) -> ScoresT:
        """The scores that users see, with the reason that decided each answer.

        The manual promises that a text is rejected if and only if its score is above the threshold,
        and that its label ranks first. This is the one place that makes that true.
        """
        classes, rows = raw.class_scores.copy(), np.arange(len(raw.reasons))
        is_behind = raw.best_class != classes.argmax(axis=1)
        classes[rows[is_behind], raw.best_class[is_behind]] = (
            classes[is_behind].max(axis=1) + MARGIN
        )
        is_idle = (raw.reasons == Reason.DECLINED) & (raw.oos_score > self.threshold)
        reasons = np.where(is_idle, Reason.SCORE, raw.reasons).astype(np.uint8)
        scores = replace(raw, class_scores=classes, reasons=reasons)
        if self.confidence and self.least_confidences is not None:
            is_unsure = self.confidence.of_label(scores) < self.least_confidences[raw.best_class]
            is_accepted = (reasons == Reason.SCORE) & (raw.oos_score <= self.threshold)
            reasons[is_unsure & is_accepted] = Reason.PROTECTED

        shown = np.where(
            scores.is_ruled_in, np.minimum(raw.oos_score, self.threshold), raw.oos_score
        )
        shown[reasons == Reason.PROTECTED] = self.threshold + MARGIN
        rejecting = np.maximum(shown, max(self.top_score, self.threshold) + MARGIN)
        return replace(scores, oos_score=np.where(scores.is_ruled_out, rejecting, shown))

    def confidences(self, shown: Scores) -> list[float | None]:
        if not self.confidence:
            return [None] * len(shown.reasons)
        return list(self.confidence(shown, shown.is_rejected(self.threshold)).tolist())
