"""Adds classes to a registered model, with no search, and registers the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry, ValidationRows
from oos_search.results import AddedClasses
from oos_search.tracking.store import Store
from oos_trainers.calibration.target_rate import OperatingPoint, TargetRate, with_threshold_for
from oos_trainers.core.rows import Example, classes_of, texts_of
from oos_trainers.core.text import clean, normalise
from oos_trainers.errors import InputError, quoted
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.refitting import with_new_classes
from oos_trainers.model_selection.splits import sides_by_hash


def add_classes(store: Store, reference: str, examples: Sequence[Example]) -> AddedClasses:
    """Register the extended model as a new version, which becomes champion if the old one was."""
    registry = Registry(store)
    old = registry.find(reference)
    model = registry.model(old)
    added = _new_names(examples, model)

    classes, before = (*model.classes, *added), registry.validation_rows(old)
    sides, texts = sides_by_hash(examples, with_test=False), set(map(normalise, texts_of(examples)))

    def kept(rows: Sequence[Example]) -> list[Example]:
        return [row for row in rows if normalise(row.text) not in texts]

    stored_rows = replace(
        before,
        examples=kept(before.examples) + sides["validation"],
        training=kept(before.training),
        calibration=kept(before.calibration),
        reviewed=kept(before.reviewed),
    )
    # A new word is no slip, so it must not be corrected.
    new = sides["train"] + sides["validation"]
    cleaner = model.fitted.lexicon.cleaner.extended(list(map(clean, texts_of(new))))
    cached = with_cache(model, store.workspace.embeddings)
    embedders = cached.embedders
    rows = model.fitted.reader.rows_to_learn(new + before.examples, classes, embedders, cleaner)
    train, validation, old_validation = (
        rows[part] for part in np.split(np.arange(len(rows)), [len(sides["train"]), len(new)])
    )
    fitted = with_new_classes(cached, classes, train, validation, old_validation, before.objective)
    fitted, point, warnings = _with_named_rate(Model(embedders, fitted), model, stored_rows)
    extended = Model(model.embedders, fitted)

    version = registry.derive(
        old, extended, stored_rows, "add-class", {"added": quoted(added), "rows": len(examples)}
    )
    return AddedClasses(
        added=added,
        before=metrics_with_intervals(model.fitted.validation, model.threshold),
        after=metrics_with_intervals(extended.fitted.validation, extended.threshold),
        threshold=extended.threshold,
        operating_point=point,
        warnings=warnings,
        model=Promotion(store).succeed(old, version, "extends"),
    )


def _new_names(examples: Sequence[Example], model: Model) -> tuple[str, ...]:
    names = classes_of(examples)
    if known := [name for name in names if name in model.classes]:
        raise InputError(f"The model already has {quoted(known)}. Give only rows of new classes.")
    if not names:
        raise InputError("Every row is out of scope. Give rows of the new classes.")
    return names


def _with_named_rate(
    extended: Model, old: Model, rows: ValidationRows
) -> tuple[FittedClassifier, OperatingPoint | None, list[str]]:
    """Set the threshold for the old model's named rate again, or warn that this cannot be done."""
    fitted, named_rate = extended.fitted, old.fitted.named_rate
    advice = "Run `oos-search calibrate` with fresh rows of all classes."
    lost = [f"The named error rate cannot be kept: too few of its rows are at hand. {advice}"]
    if not named_rate:
        return fitted, None, lost if old.fitted.calibration else []
    if rows.calibration:
        fitted = fitted.calibrated(rows.calibration, extended.embedders, rows.is_calibration_live)
    try:
        fitted, point = with_threshold_for(TargetRate(*named_rate), fitted)
    except InputError:
        return fitted, None, lost
    if (point.rate, point.basis) == ("frr", "calibration"):
        return fitted, point, [f"The FRR is kept for the earlier classes only. {advice}"]
    return fitted, point, []
