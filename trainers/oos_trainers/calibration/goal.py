"""What a decision is fitted to achieve. A new kind of operating point is added here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.calibration.protection import least_confidences
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.calibration.threshold import operating_threshold, threshold_with_same_frr
from oos_trainers.core.arrays import Mask
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.decision import Decision, OperatingPoint
from oos_trainers.model.fitted import FittedClassifier


@dataclass(frozen=True)
class Goal:
    """A launch, its last fit, `add-class`, `calibrate` and `--int8` all call `fit`."""

    objective: Objective | None = None
    target_rate: TargetRate | None = None
    protected: Sequence[str] = ()
    earlier: FittedClassifier | None = None
    """The model whose FRR is kept, unless a named rate or live traffic sets the threshold."""

    @classmethod
    def of(cls, fitted: FittedClassifier, objective: Objective | None = None) -> Self:
        """The goal that keeps what a model was set to."""
        point = fitted.decision.operating_point
        target_rate = TargetRate(point.rate, point.most) if point else None
        return cls(objective, target_rate, list(fitted.protected), fitted)

    def fit(
        self, scores: LeftOutScores, classes: Sequence[str], is_original: Mask | None = None
    ) -> Decision:
        """`is_original` marks the validation rows that reword no other row."""
        threshold, point = self._threshold(scores, is_original)
        # A model that kept only its best classes' scores cannot be given a confidence.
        is_known = not self.earlier or self.earlier.decision.confidence
        confidence = fit_confidence(scores) if is_known else None
        top_score = float(scores.validation.oos_score.max())
        decision = Decision(threshold, top_score, confidence, operating_point=point)
        if not self.protected:
            return decision
        least = least_confidences(self.protected, classes, scores.rows, decision)
        return replace(decision, least_confidences=least)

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
