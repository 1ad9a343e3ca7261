"""Turns raw scores into answers. It alone holds the threshold; `Goal` fits it."""

from dataclasses import dataclass, replace
from typing import Final, Literal, TypeVar

import numpy as np

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.label_sets import OOS, in_order
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.scores import LabelledScores, Metrics, Reason, Scores, second_share
from oos_trainers.model.confidence import Confidence

DEFAULT_PRECISION: Final = 0.9
RIVAL_SHARE: Final = 0.6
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
class PrecisionPoint(Component, kind="precision-point"):
    """A precision that the user named, and whether the labels at hand show that it is held."""

    least: float
    is_held: bool
    can_hold: float
    """What they do show, with a margin. It is `least` if that is held."""
    more_labels: int | None
    """If it is not held: about how many more would tell. None means that it looks out of reach."""
    rows: int
    is_live: bool

    def __str__(self) -> str:
        texts = "live traffic" if self.is_live else "texts like the data file's"
        if self.is_held:
            caveat = "" if self.is_live else ". Live traffic may differ"
            return (
                f"A precision of {self.least:g} is held on {texts}, by {self.rows} labels{caveat}"
            )
        hope = f"About {self.more_labels} more labels would tell"
        return (
            f"A precision of {self.least:g} cannot be held on {texts}: {self.rows} labels show "
            f"{self.can_hold:.2f}, to which the model is set, and no label is sure. "
            + (hope if self.more_labels else "It needs more rows to learn from")
        )


@dataclass(frozen=True)
class Decision(Component, kind="decision"):
    threshold: float
    top_score: float
    """The highest score of a validation row. A text that a rule rejects is shown above it."""
    confidence: Confidence | None = None
    least_confidences: Floats | None = None
    """If a class is protected, what each class needs to answer. The others need 0."""
    operating_point: OperatingPoint | None = None
    sure_label: float = DEFAULT_PRECISION
    """The least confidence of a label that is sure."""
    sure_rejection: float = DEFAULT_PRECISION
    is_set_on_traffic: bool = False
    precision_point: PrecisionPoint | None = None
    """With one, a label under `sure_label`, or with a sign of doubt, is rejected."""
    label_cut: float | None = None
    """A class with this score applies, beside the best. None means that a text gets one label."""
    allowed: Mask | None = None
    """The classes that a caller limits the answers to. No stored model has any."""

    def __call__(self, raw: ScoresT) -> ScoresT:
        """The scores that users see, with the reason that decided each answer.

        The manual promises that a text is rejected if and only if its score is above the threshold,
        and that its label ranks first. This is the one place that makes that true.
        """
        scores = self._ranked(raw)
        further = scores.further_classes
        is_accepted = ~raw.is_rejected(self.threshold)
        reasons, is_scored = scores.reasons, is_accepted & (raw.reasons == Reason.SCORE)
        is_sure = (raw.reasons != Reason.DECLINED) & (raw.reasons != Reason.SCORE) & ~raw.is_unsure
        if self.confidence:
            in_scope, right_class = self.confidence.chances(scores)
            of_label, point = in_scope * right_class, self.precision_point
            is_clear = ~self.doubts_label(scores) & (of_label >= self.sure_label)
            if point:
                reasons[is_scored & ~is_clear] = Reason.UNSURE
            if self.least_confidences is not None:
                reasons[is_scored & (of_label < self.least_confidences[scores.best_class])] = (
                    Reason.PROTECTED
                )
                is_weak = is_scored[:, None] & (of_label[:, None] < self.least_confidences[further])
                is_clear &= ~(is_weak & (further != OOS)).any(axis=1)
                further = in_order(np.where(is_weak, OOS, further))
            is_answered = is_scored & (reasons == Reason.SCORE)
            is_sure |= is_answered & is_clear & (not point or point.is_held)
            is_sure |= ~(is_answered | raw.is_unsure) & (1 - in_scope >= self.sure_rejection)
        if self.allowed is not None:
            reasons[is_accepted & ~self.allowed[scores.best_class]] = Reason.EXCLUDED
            further = in_order(np.where(self.allowed[further], further, OOS))

        shown = np.where(raw.is_ruled_in, np.minimum(raw.oos_score, self.threshold), raw.oos_score)
        shown[is_accepted & (reasons > Reason.DECLINED)] = self.threshold + MARGIN
        rejecting = np.maximum(shown, max(self.top_score, self.threshold) + MARGIN)
        shown = np.where(scores.is_ruled_out, rejecting, shown)
        return replace(scores, oos_score=shown, is_unsure=~is_sure, further_classes=further)

    def doubts_label(self, scores: Scores) -> Mask:
        """A close second class casts doubt on a label, and none on a rejection."""
        # Labelled traffic has taught the confidence what a lead is worth, and with a cut, a close
        # second class may simply apply too.
        if self.is_set_on_traffic or self.label_cut is not None:
            return scores.is_unsure
        return scores.is_unsure | (second_share(scores.class_scores) >= RIVAL_SHARE)

    def _ranked(self, raw: ScoresT) -> ScoresT:
        """The label ranks first, and a rule is the reason only where it changed the answer.

        An allowed class that applies, or is on the shortlist, takes the place of a best class that
        is not allowed.
        """
        raw = raw.with_classes_from(self.label_cut)
        classes, best, is_unsure = raw.class_scores.copy(), raw.best_class, raw.is_unsure
        rows = np.arange(len(best))
        if self.allowed is not None and self.confidence:
            allowed = np.where(self.allowed, classes, -np.inf).argmax(axis=1)
            is_near = self.confidence.is_shortlisted(classes)[rows, allowed] & ~raw.is_ruled_in
            applies = (raw.further_classes == allowed[:, None]).any(axis=1)
            is_unsure = is_unsure | (is_near & ~applies & (allowed != best))
            best = np.where(is_near | applies, allowed, best)
        further = np.where(raw.further_classes == best[:, None], OOS, raw.further_classes)
        is_behind = best != classes.argmax(axis=1)
        classes[rows[is_behind], best[is_behind]] = classes[is_behind].max(axis=1) + MARGIN
        is_idle = (raw.reasons == Reason.DECLINED) & (raw.oos_score > self.threshold)
        reasons = np.where(is_idle, Reason.SCORE, raw.reasons).astype(np.uint8)
        return replace(
            raw,
            best_class=best,
            further_classes=in_order(further),
            class_scores=classes,
            reasons=reasons,
            is_unsure=is_unsure,
        )

    def confidences(self, raw: Scores, shown: Scores) -> list[float | None]:
        """A text that is rejected for all its good score is no likelier to be out of scope."""
        if not self.confidence:
            return [None] * len(shown.reasons)
        is_overruled = shown.reasons > Reason.PROTECTED
        scores = replace(shown, oos_score=np.where(is_overruled, raw.oos_score, shown.oos_score))
        return list(self.confidence(scores, shown.is_rejected(self.threshold)).tolist())

    def shortlist_coverage(self, scores: LabelledScores) -> float | None:
        known = scores[~scores.is_oos]
        if not (
            self.confidence and self.confidence.shortlist_gap is not None and len(known.labels)
        ):
            return None
        is_listed = self.confidence.is_shortlisted(known.class_scores)
        is_held = np.take_along_axis(is_listed, known.label_sets, axis=1)
        return float((is_held | (known.label_sets == OOS)).all(axis=1).mean())

    def metrics(self, shown: LabelledScores) -> Metrics:
        """All the figures of rows that it has decided on."""
        metrics = metrics_with_intervals(shown, self.threshold)
        metrics.sure_share = float(np.mean(~shown.is_unsure))
        metrics.shortlist_coverage = self.shortlist_coverage(shown)
        return metrics
