"""Moves a model's threshold to keep a promise, on the best rows that it has for that."""

from dataclasses import dataclass, replace
from typing import Literal

from oos_trainers.model import Fitted
from oos_trainers.promise import Promise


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


def with_threshold_for(promise: Promise, fitted: Fitted) -> tuple[Fitted, OperatingPoint]:
    """The model with its new threshold, and what that rests on."""
    basis: Literal["calibration", "validation", "stand-ins"]
    if fitted.calibration and len(promise.scores_of(fitted.calibration)) >= promise.fewest_rows:
        basis, scored = "calibration", fitted.calibration
    elif fitted.rehearsal and promise.counts_oos:
        basis, scored = "stand-ins", fitted.rehearsal
    else:
        basis, scored = "validation", fitted.validation
    threshold = promise.threshold(scored)
    if basis == "stand-ins":
        threshold = fitted.validation.threshold_like(scored, threshold)
    point = OperatingPoint(promise.rate, promise.most, len(promise.scores_of(scored)), basis)
    return replace(fitted, threshold=threshold), point
