"""Moves a registered model to another operating point, without a new search."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from oos_search.data.faults import unknown_labels
from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry
from oos_search.results import MeasuredRate, Recalibrated
from oos_search.tracking.store import Store
from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.calibration.protection import protection_costs, with_protection
from oos_trainers.calibration.target_rate import TargetRate, with_threshold_for
from oos_trainers.core.rows import Example, labelled_among, texts_of
from oos_trainers.errors import quoted
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.scores import LiveRates, Metrics
from oos_trainers.model.fitted import FittedClassifier


def recalibrate(
    store: Store,
    reference: str,
    target_rate: TargetRate | None,
    examples: Sequence[Example],
    protect: Sequence[str],
) -> Recalibrated:
    """Set the threshold on the unseen `examples` or, if none are given, on the stored scores.

    With no `target_rate` it stays. The classes in `protect` join those that are protected.
    """
    registry = Registry(store)
    old = registry.find(reference)
    model = registry.model(old)
    fitted, stored_rows = model.fitted, registry.validation_rows(old)
    if examples and target_rate:
        examples = labelled_among(model.classes, examples)
        fresh = list(compress(examples, ~fitted.has_learnt(texts_of(examples))))
        stored_rows = replace(stored_rows, calibration=fresh, is_calibration_live=True)
        kinds = [row.label not in model.classes for row in fresh]
        target_rate.require(kinds.count(target_rate.counts_oos))
        fitted = fitted.calibrated(fresh, model.embedders, is_live=True)
        if fitted.confidence:
            fitted = replace(
                fitted, confidence=fit_confidence(fitted.left_out, fitted.live_rows[0])
            )
    point, settings = None, dict[str, object]()
    if target_rate:
        fitted, point = with_threshold_for(target_rate, fitted)
        settings = {f"max_{point.rate}": point.most, "basis": point.basis, "rows": point.rows}
    fitted = with_protection(fitted, [*fitted.protected, *protect])
    settings["threshold"] = round(fitted.threshold, 6)
    if fitted.protected:
        settings["protect"] = quoted(list(fitted.protected))
    recalibrated = replace(model, fitted=fitted)
    version = registry.derive(old, recalibrated, stored_rows, "calibrate", settings)
    return Recalibrated(
        operating_point=point,
        protected=protection_costs(fitted),
        threshold=fitted.threshold,
        before=_rates(replace(fitted, protected=model.fitted.protected, threshold=model.threshold)),
        after=_rates(fitted),
        model=Promotion(store).succeed(old, version, "recalibrates"),
        warnings=list(unknown_labels(examples, model.classes, "calibration")),
    )


def _rates(fitted: FittedClassifier) -> dict[str, MeasuredRate]:
    """FAR and FRR, each on the rows that are most like live traffic, if any measure it."""
    sources: dict[str, Metrics | LiveRates] = {}
    threshold = fitted.threshold
    if live := LiveEstimate.of(fitted):
        sources["live traffic"] = live.rates(threshold)
    if fitted.calibration:
        sources["calibration rows"] = metrics_with_intervals(
            fitted.as_answered(fitted.calibration), threshold
        )
    sources["validation rows"] = metrics_with_intervals(fitted.answered_left_out, threshold)
    return {
        name: MeasuredRate(value=getattr(each, name), interval=each.intervals[name], on=rows)
        for name in ("far", "frr")
        for rows, each in reversed(sources.items())  # The last one stays.
        if name in each.intervals
    }
