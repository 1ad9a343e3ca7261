"""A registered model at another operating point, with no new search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oos_search.data.examples import Example
from oos_search.data.faults import unknown_labels
from oos_search.embedding.rows import rows_of
from oos_search.models.promotion import Promotion
from oos_search.result import Recalibrated
from oos_search.tracking.registry import Registry
from oos_search.tracking.store import Store
from oos_trainers.operating_point import with_threshold_for
from oos_trainers.promise import Promise
from oos_trainers.text import digests


def recalibrate(
    store: Store, reference: str, promise: Promise, examples: Sequence[Example]
) -> Recalibrated:
    """On the `examples` that are new to the model or, with none, on the scores that it keeps."""
    registry = Registry(store)
    old = registry.find(reference)
    model = registry.model(old)
    fitted = model.fitted
    if examples:
        rows = rows_of(examples, model.classes, model.embedders)
        rows = rows[~np.isin(digests(rows.inputs.texts), fitted.learnt_from)]
        promise.require(int(np.sum(rows.is_oos == promise.counts_oos)))
        fitted = fitted.calibrated(rows)
    fitted, point = with_threshold_for(promise, fitted)
    moved = replace(model, fitted=fitted)
    version = registry.derive(old, moved, registry.validation_rows(old), "calibrate")
    return Recalibrated(
        operating_point=point,
        threshold=fitted.threshold,
        model=Promotion(store).succeed(old, version, "moves the threshold of"),
        warnings=list(unknown_labels(examples, model.classes, "calibration")),
    )
