"""Moves a registered model to another operating point, without a new search."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from oos_search.data.faults import unknown_labels
from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry
from oos_search.results import Recalibrated
from oos_search.tracking.store import Store
from oos_trainers.calibration.target_rate import TargetRate, with_threshold_for
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.model.model import rows_for


def recalibrate(
    store: Store, reference: str, target_rate: TargetRate, examples: Sequence[Example]
) -> Recalibrated:
    """Set the threshold on the unseen `examples` or, if none are given, on the stored scores."""
    registry = Registry(store)
    old = registry.find(reference)
    model = registry.model(old)
    fitted, stored_rows = model.fitted, registry.validation_rows(old)
    if examples:
        is_new = ~fitted.has_learnt(texts_of(examples))
        stored_rows = replace(stored_rows, calibration=list(compress(examples, is_new)))
        rows = rows_for(model, examples, model.classes)[is_new]
        target_rate.require(int(np.sum(rows.is_oos == target_rate.counts_oos)))
        fitted = fitted.calibrated(rows)
    fitted, point = with_threshold_for(target_rate, fitted)
    recalibrated = replace(model, fitted=fitted)
    settings = {
        f"max_{point.rate}": point.most,
        "basis": point.basis,
        "rows": point.rows,
        "threshold": round(fitted.threshold, 6),
    }
    version = registry.derive(old, recalibrated, stored_rows, "calibrate", settings)
    return Recalibrated(
        operating_point=point,
        threshold=fitted.threshold,
        model=Promotion(store).succeed(old, version, "moves the threshold of"),
        warnings=list(unknown_labels(examples, model.classes, "calibration")),
    )
