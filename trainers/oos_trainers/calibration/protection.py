"""Protected classes, which answer only with more confidence than the threshold asks for."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from pydantic import BaseModel

from oos_trainers.core.arrays import Floats
from oos_trainers.core.labels import is_one_slip_from
from oos_trainers.errors import InputError, quoted
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.decision import Decision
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


def least_confidences(
    labels: Sequence[str], classes: Sequence[str], left_out: LabelledScores, decision: Decision
) -> Floats:
    """What each class needs to answer, which is 0 unless it is among `labels`."""
    check_protected(labels, classes)
    if not decision.confidence:
        raise InputError("This model gives no confidence, which --protect needs. Search again.")
    rows = left_out[~left_out.is_oos]
    is_right = rows.is_right(decision.threshold)
    right = rows[is_right] if is_right.any() else rows
    confidences = decision.confidence.of_label(right)
    overall = np.quantile(confidences, LOST_SHARE)

    def least(label: str) -> float:
        own = confidences[(right.label_sets == classes.index(label)).any(axis=1)]
        quantiles = np.quantile(own, LOST_SHARE) if len(own) else overall, overall
        return float(np.average(quantiles, weights=[len(own), PRIOR_ROWS]))

    return np.array([least(label) if label in labels else 0 for label in classes])


def protection_costs(fitted: FittedClassifier) -> list[ProtectionCost]:
    rows = fitted.left_out.rows
    before, after = (each.answers(fitted.threshold) for each in (rows, fitted.decision(rows)))

    def cost(label: str, least: float) -> ProtectionCost:
        index = fitted.classes.index(label)
        is_own, had, has = (
            (sets == index).any(axis=1) for sets in (rows.label_sets, before, after)
        )
        return ProtectionCost(
            label=label,
            min_confidence=least,
            right_before=int(np.sum(had & is_own)),
            right=int(np.sum(has & is_own)),
            wrong_before=int(np.sum(had & ~is_own)),
            wrong=int(np.sum(has & ~is_own)),
        )

    return [cost(label, least) for label, least in fitted.protected.items()]
