"""`add-class`: teaches a registered model more rows, with no search, and registers the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from oos_search.data.faults import faults_of_rows, slips_in_labels
from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry, ValidationRows
from oos_search.results import AddedClasses, Contradiction
from oos_search.tracking.store import Store
from oos_trainers.calibration.protection import with_protection
from oos_trainers.calibration.target_rate import OperatingPoint, TargetRate, with_threshold_for
from oos_trainers.core.labels import folded
from oos_trainers.core.rows import Example, Rows, classes_of, labelled_among, texts_of
from oos_trainers.core.text import clean, twin_digests
from oos_trainers.errors import InputError, quoted
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.refitting import with_new_rows
from oos_trainers.model_selection.splits import sides_by_hash, without_twins

SHOWN: Final = 10
CONTRADICTING: Final = 0.9
"""Two texts whose embeddings have this cosine should have one label."""


def add_rows(store: Store, reference: str, examples: Sequence[Example]) -> AddedClasses:
    """Register the taught model as a new version, which becomes champion if the old one was."""
    registry = Registry(store)
    old = registry.find(reference)
    model, before = registry.model(old), registry.validation_rows(old)
    examples = labelled_among(model.classes, examples)
    added = _new_names(examples, model)
    classes = (*model.classes, *added)

    # A fix was picked because it was answered wrongly, so only new classes give validation rows.
    held_out = sides_by_hash([row for row in examples if row.label in added], with_test=False)
    validated = held_out["validation"]
    trained = without_twins(examples, validated)
    cached = with_cache(model, store.workspace.embeddings)
    rows = model.fitted.reader.rows_to_learn(
        trained + validated + before.examples, classes, cached.embedders, clean
    )
    ends = len(trained), len(trained) + len(validated)
    train, validation, old_validation = (
        rows[part] for part in np.split(np.arange(len(rows)), ends)
    )
    fitted = with_new_rows(cached, classes, train, validation, old_validation, before.objective)

    # As reviewed rows, the new ones carry over to the model's next search.
    stored_rows = replace(
        before,
        examples=without_twins(before.examples, examples) + validated,
        training=without_twins(before.training, examples),
        calibration=without_twins(before.calibration, examples),
        reviewed=without_twins(before.reviewed, examples) + examples,
        hand_picked=before.hand_picked + texts_of(examples),
    )
    fitted, point, warnings = _with_named_rate(replace(cached, fitted=fitted), model, stored_rows)
    taught = Model(model.embedders, with_protection(fitted, list(model.fitted.protected)))
    contradicted = list(_contradictions(model, train + validation, classes))
    settings = {"added": quoted(added) or "no class", "rows": len(examples)}
    version = registry.derive(old, taught, stored_rows, "add-class", settings)
    return AddedClasses(
        added=added,
        rows=len(examples),
        contradicted=contradicted,
        before=metrics_with_intervals(model.fitted.validation, model.threshold),
        after=metrics_with_intervals(taught.fitted.validation, taught.threshold),
        threshold=taught.threshold,
        operating_point=point,
        warnings=[*_faults(examples, model), *map(str, contradicted[:SHOWN]), *warnings],
        model=Promotion(store).succeed(old, version, "extends"),
    )


def _new_names(examples: Sequence[Example], model: Model) -> tuple[str, ...]:
    if not examples:
        raise InputError("Every row is marked as a test row. Give rows to learn.")
    added = tuple(name for name in classes_of(examples) if name not in model.classes)
    if added and len(model.classes) == 1:
        raise InputError(
            f"This guard has only the class {model.classes[0]!r}. To add {quoted(added)}, "
            "put the rows in its data and launch again."
        )
    spellings = {folded(name): name for name in model.classes}
    for name in added:
        if (other := spellings.setdefault(folded(name), name)) != name:
            raise InputError(
                f"The label {name!r} differs from {other!r} only in case or spacing. "
                f"Write {other!r}, or choose another name."
            )
    return added


def _faults(examples: Sequence[Example], model: Model) -> Iterator[str]:
    of_new_classes = [row for row in examples if row.label not in model.classes]
    yield from faults_of_rows(of_new_classes, examples)
    yield from slips_in_labels(examples, model.classes)


def _contradictions(model: Model, new: Rows, classes: Sequence[str]) -> Iterator[Contradiction]:
    if not (stored := model.fitted.stored_rows):
        return
    names = [*classes, None]  # `OOS` indexes the last.
    twins = twin_digests(new.inputs.cleaned)
    stored_twins = twin_digests(stored.rows().inputs.cleaned)
    for row, text in enumerate(new.inputs.texts):
        is_twin = stored_twins == twins[row]
        is_alike = is_twin | (stored.vectors @ new.inputs.vectors[row] >= CONTRADICTING)
        for other in np.flatnonzero(is_alike & (stored.labels != new.labels[row])):
            yield Contradiction(
                text=text,
                label=names[new.labels[row]],
                learnt_text=stored.texts[other],
                learnt_label=names[stored.labels[other]],
                is_replaced=bool(is_twin[other]),
            )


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
