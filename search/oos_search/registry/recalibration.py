"""Moves a registered model to another operating point, without a new search."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from oos_search.data.faults import unknown_labels
from oos_search.data.labels import labelled_for
from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry
from oos_search.results import MeasuredRate, Recalibrated
from oos_search.tracking.store import Store
from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.calibration.protection import protection_costs
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.origins import Use
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.errors import InputError, quoted
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.scores import LiveRates, Metrics
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model_selection.left_out_reading import SampleReading


def recalibrate(
    store: Store,
    reference: str,
    target_rate: TargetRate | None,
    examples: Sequence[Example],
    protect: Sequence[str],
    min_precision: float | None = None,
) -> Recalibrated:
    """Set the threshold on the unseen `examples` or, if none are given, on the stored scores.

    With no `target_rate` it stays. The classes in `protect` join those that are protected.
    """
    registry = Registry(store)
    old = registry.find(reference)
    model = registry.model(old)
    fitted, record, goal = model.fitted, registry.record(old), Goal.of(model.fitted)
    scores = fitted.left_out
    if examples:
        examples = labelled_for(model.classes, fitted.reader.has_several_labels, examples)
        fresh = list(compress(examples, ~fitted.has_learnt(texts_of(examples))))
        kinds = [not row.is_among(model.classes) for row in fresh]
        if target_rate:
            target_rate.require(kinds.count(target_rate.counts_oos))
        elif len(set(kinds)) < 2:
            raise InputError("A precision needs new texts of both kinds, in and out of scope.")
        record = record.with_sample(fresh)
        samples = SampleReading(fitted.reader, fitted.ensemble, fitted.classes, model.embedders)
        scores = samples.with_calibration_rows(scores, record.splits.calibration)
    protected = [*goal.protected, *protect]
    goal = replace(goal.changed(target_rate, min_precision), protected=protected)
    fitted = replace(fitted, left_out=scores, decision=goal.fit(scores, fitted.classes))
    settings = dict[str, object]()
    if point := fitted.decision.operating_point:
        settings = {f"max_{point.rate}": point.most, "basis": point.basis, "rows": point.rows}
    if goal.min_precision:
        settings["min_precision"] = goal.min_precision
    settings["threshold"] = round(fitted.threshold, 6)
    if fitted.protected:
        settings["protect"] = quoted(list(fitted.protected))
    recalibrated = replace(model, fitted=fitted)
    version = registry.derive(old, recalibrated, record, "calibrate", settings)
    return Recalibrated(
        operating_point=point,
        precision_point=fitted.decision.precision_point,
        protected=protection_costs(fitted),
        threshold=fitted.threshold,
        before=_rates(replace(fitted, decision=model.fitted.decision)),
        after=_rates(fitted),
        model=Promotion(store).succeed(old, version, "recalibrates"),
        missed=Promotion(store).missed(version),
        warnings=list(unknown_labels(examples, model.classes, "calibration")),
    )


def _rates(fitted: FittedClassifier) -> dict[str, MeasuredRate]:
    """The rates, each on the rows that are most like live traffic, if any measure it."""
    sources: dict[str, Metrics | LiveRates] = {}
    threshold = fitted.threshold
    if live := LiveEstimate.of(fitted.left_out):
        sources["live traffic"] = live.rates(fitted.decision)
    if len((calibration := fitted.left_out.usable(Use.CALIBRATE)).labels):
        sources["calibration rows"] = metrics_with_intervals(
            fitted.decision(calibration), threshold
        )
    sources["validation rows"] = fitted.validation_metrics()
    return {
        name: MeasuredRate(value=getattr(each, name), interval=each.intervals[name], on=rows)
        for name in ("answered_share", "precision", "far", "frr")
        for rows, each in reversed(sources.items())  # The last one stays.
        if name in each.intervals
    }
