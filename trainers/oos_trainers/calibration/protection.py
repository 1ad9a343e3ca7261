"""Protected classes, which answer only with more confidence than the threshold asks for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.labels import is_one_slip_from
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.errors import InputError, quoted
from oos_trainers.model.fitted import FittedClassifier

LOST_SHARE: Final = 0.13
"""The share of its right answers that a protected class gives up, to halve its wrong ones."""
PRIOR_ROWS: Final = 10
"""The confidence that would cost all classes that share counts as this many of a class's rows."""


class ProtectionCost(BaseModel):
    """A protected class's answers on the validation rows, without and with its protection."""

    label: str
    min_confidence: float
    right_before: int
    right: int
    wrong_before: int
    wrong: int


def check_protected(labels: Sequence[str], classes: Sequence[str]) -> None:
    for label in labels:
        if label not in classes:
            near = [name for name in classes if is_one_slip_from(label, name)] or classes
            raise InputError(
                f"--protect: there is no class {label!r}. Choose from: {quoted(near)}."
            )


def with_protection(fitted: FittedClassifier, labels: Sequence[str]) -> FittedClassifier:
    """Set each class's least confidence on the left-out scores. The threshold must be final."""
    if not labels:
        return replace(fitted, protected={})
    check_protected(labels, fitted.classes)
    if not fitted.confidence:
        raise InputError("This model gives no confidence, which --protect needs. Search again.")
    rows = fitted.left_out.rows[~fitted.left_out.rows.is_oos]
    is_right = rows.answers(fitted.threshold) == rows.labels
    right = rows[is_right] if is_right.any() else rows
    scores = DetectorOutput(right.class_scores, right.oos_score)
    confidences = fitted.confidence(scores, np.zeros(len(right.labels), bool))
    overall = np.quantile(confidences, LOST_SHARE)

    def least(label: str) -> float:
        own = confidences[right.labels == fitted.classes.index(label)]
        quantiles = np.quantile(own, LOST_SHARE) if len(own) else overall, overall
        return float(np.average(quantiles, weights=[len(own), PRIOR_ROWS]))

    return replace(fitted, protected={label: least(label) for label in labels})


def protection_costs(fitted: FittedClassifier) -> list[ProtectionCost]:
    rows = fitted.left_out.rows
    before, after = (each.answers(fitted.threshold) for each in (rows, fitted.as_answered(rows)))

    def cost(label: str, least: float) -> ProtectionCost:
        index = fitted.classes.index(label)
        is_own = rows.labels == index
        return ProtectionCost(
            label=label,
            min_confidence=least,
            right_before=int(np.sum(before[is_own] == index)),
            right=int(np.sum(after[is_own] == index)),
            wrong_before=int(np.sum(before[~is_own] == index)),
            wrong=int(np.sum(after[~is_own] == index)),
        )

    return [cost(label, least) for label, least in fitted.protected.items()]
