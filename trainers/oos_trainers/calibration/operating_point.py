"""Sets a model's threshold to meet a target rate, on the most reliable scores that it has."""

from dataclasses import dataclass, replace
from typing import Literal

from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.model.fitted import FittedClassifier


@dataclass(frozen=True)
class OperatingPoint:
    rate: Literal["frr", "far"]
    most: float
    rows: int
    basis: Literal["calibration", "validation", "stand-ins"]
    """Only calibration rows carry the guarantee. The other two give an estimate."""

    def __str__(self) -> str:
        rows = {
            "calibration": "rows that neither trained nor picked the model",
            "validation": "validation rows; they picked the model, so it is an estimate",
            "stand-ins": "rows of held-out classes, so it is an estimate",
        }
        return f"{self.rate.upper()} is held to {self.most:g}, on {self.rows} {rows[self.basis]}"


def with_threshold_for(
    target_rate: TargetRate, fitted: FittedClassifier
) -> tuple[FittedClassifier, OperatingPoint]:
    """Return the model with its new threshold, and a record of the rows that set it."""
    basis: Literal["calibration", "validation", "stand-ins"]
    if (
        fitted.calibration
        and len(target_rate.scores_of(fitted.calibration)) >= target_rate.min_rows
    ):
        basis, scored = "calibration", fitted.calibration
    elif fitted.held_out and target_rate.counts_oos:
        basis, scored = "stand-ins", fitted.held_out
    else:
        basis, scored = "validation", fitted.validation
    threshold = target_rate.threshold(scored)
    if basis == "stand-ins":
        threshold = threshold_with_same_frr(fitted.validation, scored, threshold)
    point = OperatingPoint(
        target_rate.rate, target_rate.limit, len(target_rate.scores_of(scored)), basis
    )
    return replace(fitted, threshold=threshold, named_rate=(point.rate, point.most)), point
