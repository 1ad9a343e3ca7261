"""What a decision is fitted to achieve. A new kind of operating point is added here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.calibration.precision import NEVER, Mix
from oos_trainers.calibration.protection import least_confidences
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.calibration.threshold import operating_threshold, threshold_with_same_frr
from oos_trainers.core.arrays import Mask
from oos_trainers.errors import InputError
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.confidence import Confidence
from oos_trainers.model.decision import (
    DEFAULT_PRECISION,
    MARGIN,
    Decision,
    OperatingPoint,
    PrecisionPoint,
)
from oos_trainers.model.fitted import FittedClassifier


@dataclass(frozen=True)
class Goal:
    """A launch, its last fit, `add-class`, `calibrate` and `--int8` all call `fit`."""

    objective: Objective | None = None
    target_rate: TargetRate | None = None
    protected: Sequence[str] = ()
    earlier: FittedClassifier | None = None
    """The model whose FRR is kept, unless a named rate or live traffic sets the threshold."""
    min_precision: float | None = None

    def __post_init__(self) -> None:
        if self.min_precision is not None and not 0.5 <= self.min_precision < 1:
            raise InputError(
                f"--min-precision is {self.min_precision:g}. Give at least 0.5, and under 1."
            )
        if self.min_precision and self.target_rate and not self.target_rate.counts_oos:
            raise InputError(
                "--min-precision rejects what it must, so it cannot keep a --max-frr. Give one."
            )

    @classmethod
    def of(cls, fitted: FittedClassifier, objective: Objective | None = None) -> Self:
        """The goal that keeps what a model was set to."""
        point = fitted.decision.operating_point
        target_rate = TargetRate(point.rate, point.most) if point else None
        precision = fitted.decision.precision_point
        return cls(
            objective,
            target_rate,
            list(fitted.protected),
            fitted,
            precision.least if precision else None,
        )

    def changed(self, target_rate: TargetRate | None, min_precision: float | None) -> Self:
        """What is newly named replaces what it cannot be kept beside."""
        rate, precision = target_rate or self.target_rate, min_precision or self.min_precision
        if precision and rate and not rate.counts_oos:
            rate, precision = target_rate, min_precision
        return replace(self, target_rate=rate, min_precision=precision)

    def fit(
        self, scores: LeftOutScores, classes: Sequence[str], is_original: Mask | None = None
    ) -> Decision:
        """`is_original` marks the validation rows that reword no other row."""
        threshold, point = self._threshold(scores, is_original)
        # A model that kept only its best classes' scores cannot be given a confidence.
        is_known = not self.earlier or self.earlier.decision.confidence
        confidence = fit_confidence(scores) if is_known else None
        top_score = float(scores.validation.oos_score.max())
        decision = Decision(
            threshold, top_score, confidence, operating_point=point, label_cut=scores.label_cut
        )
        if confidence:
            decision = self._with_sure_cuts(decision, confidence, Mix.of(scores, confidence))
        elif self.min_precision:
            raise InputError(
                "This model gives no confidence, which a precision needs. Search again."
            )
        if not self.protected:
            return decision
        least = least_confidences(self.protected, classes, scores.rows, decision)
        return replace(decision, least_confidences=least)

    def _with_sure_cuts(self, decision: Decision, confidence: Confidence, mix: Mix) -> Decision:
        """Unless a rate is named too, a named precision alone decides how much is answered."""
        aim, scores = self.min_precision or DEFAULT_PRECISION, mix.texts.oos_score
        in_scope, right_class = confidence.chances(mix.texts)
        decision = replace(decision, is_set_on_traffic=mix.is_live)
        is_alone = bool(self.min_precision and not self.target_rate)
        is_answered = (scores <= decision.threshold) | is_alone
        is_clear = is_answered & ~decision.doubts_label(mix.texts)
        label = mix.cut(in_scope * right_class, is_clear, aim, of_labels=True)
        if self.min_precision:
            is_answered = is_clear & (in_scope * right_class >= label.confidence)
            can_hold, more = min(aim, label.low), label.more_labels(aim, mix.labels)
            point = PrecisionPoint(aim, label.is_held, can_hold, more, mix.labels, mix.is_live)
            decision = replace(decision, precision_point=point)
        if is_alone and is_answered.any():
            decision = replace(decision, threshold=float(scores[is_answered].max()) + MARGIN)
        rejection = mix.cut(
            1 - in_scope, ~(is_answered | mix.texts.is_unsure), aim, of_labels=False
        )
        return replace(
            decision,
            sure_label=label.confidence if label.is_held or self.min_precision else NEVER,
            sure_rejection=rejection.confidence if rejection.is_held else NEVER,
        )

    def _threshold(
        self, scores: LeftOutScores, is_original: Mask | None
    ) -> tuple[float, OperatingPoint | None]:
        if self.target_rate:
            return self.target_rate.met_on(scores)
        if self.objective and (live := LiveEstimate.of(scores)):
            return live.threshold(self.objective), None
        if old := self.earlier:
            # As a shift, so that the threshold stays where it is if the scores do.
            new, same = (
                threshold_with_same_frr(each, old.validation, old.threshold)
                for each in (scores.validation, old.validation)
            )
            return old.threshold + (new - same), None
        return operating_threshold(scores, self.objective or Objective.EER, is_original), None
