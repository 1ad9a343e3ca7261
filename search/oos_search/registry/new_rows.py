"""`add-class`: teaches a registered model more rows, with no search, and registers the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from oos_search.data.faults import faults_of_rows, slips_in_labels
from oos_search.data.labels import labelled_for
from oos_search.data.queues import with_messages
from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry
from oos_search.results import AddedClasses, Contradiction
from oos_search.tracking.store import Store
from oos_trainers.calibration.goal import Goal
from oos_trainers.core.labels import folded
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.rows import (
    Example,
    Rows,
    classes_of,
    have_several_labels,
    named,
    usable,
    with_origin,
)
from oos_trainers.core.stamps import unique_stamp
from oos_trainers.core.text import twin_digests
from oos_trainers.errors import InputError, quoted
from oos_trainers.metrics.left_out import MIN_OOS_ROWS
from oos_trainers.metrics.scores import Metrics
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.merging import merged
from oos_trainers.model_selection.refitting import with_new_rows
from oos_trainers.model_selection.splits import name_rows, sides_by_hash, without_twins

SHOWN: Final = 10
CONTRADICTING: Final = 0.9
"""Two texts whose embeddings have this cosine should have one label."""


def add_rows(store: Store, reference: str, examples: Sequence[Example]) -> AddedClasses:
    """Register the taught model as a new version, which becomes champion if the old one was."""
    registry = Registry(store)
    old = registry.find(reference)
    model, record = registry.model(old), registry.record(old)
    had_several = model.fitted.reader.has_several_labels
    examples = with_origin(
        Origin.FIX, labelled_for(model.classes, had_several, examples), unique_stamp()
    )
    added = _new_names(examples, model)
    classes = (*model.classes, *added)

    # As reviewed rows, the new ones carry over to the model's next search.
    of_files = [row for row in record.splits.rows if not row.origin.may(Use.CARRY_OVER)]
    splits = merged(replace(record.splits, rows=of_files), examples, record.splits)
    if record.splits.superseded is None:
        splits = replace(splits, superseded=None)
    else:
        in_data = usable(Use.VALIDATE, record.splits.superseded)
        splits = replace(splits, superseded=in_data + (splits.superseded or []))
    record = replace(record, splits=replace(splits, warnings=[]))

    # A fix that corrects a queue's row is still that row. Some rows of a new class measure it.
    fixed = without_twins(splits.reviewed, without_twins(splits.reviewed, examples))
    held_out = sides_by_hash([r for r in examples if r.is_among(added)], with_test=False)[
        "validation"
    ]
    fixed = without_twins(fixed, held_out) + with_origin(Origin.VALIDATION, held_out)
    if had_several or have_several_labels(examples):
        names = name_rows(added if had_several else classes)
        fixed += without_twins(names, [*fixed, *splits.rows])
    cached = with_cache(model, store.workspace.embeddings)
    new = model.fitted.reader.rows_to_learn(fixed, classes, cached.embedders)
    goal, warnings = Goal.of(model.fitted, record.objective), []
    if added and model.fitted.validation.is_oos.sum() >= MIN_OOS_ROWS and not splits.calibration:
        goal = replace(goal, earlier=None)  # New classes move the objective's point.
    splits = with_messages(splits, store.workspace)
    fitted = with_new_rows(cached, classes, new, splits, goal)
    advice = "Run `oos-search calibrate` with fresh rows of all classes."
    if goal.target_rate and not fitted.decision.operating_point:
        warnings.append(
            f"The named error rate cannot be kept: too few of its rows are at hand. {advice}"
        )
    point = fitted.decision.operating_point
    if added and point and (point.rate, point.basis) == ("frr", "calibration"):
        warnings.append(f"The FRR is kept for the earlier classes only. {advice}")
    taught = Model(model.embedders, fitted)
    contradicted = list(_contradictions(model, new, classes))
    settings = {"added": quoted(added) or "no class", "rows": len(examples)}
    version = registry.derive(old, taught, record, "add-class", settings)
    return AddedClasses(
        added=added,
        rows=len(examples),
        contradicted=contradicted,
        before=_on_validation(model.fitted),
        after=_on_validation(fitted),
        threshold=taught.threshold,
        operating_point=point,
        warnings=[*_faults(examples, model), *map(str, contradicted[:SHOWN]), *warnings],
        model=Promotion(store).succeed(old, version, "extends"),
        missed=Promotion(store).missed(version),
    )


def _on_validation(fitted: FittedClassifier) -> Metrics:
    return fitted.decision.metrics(fitted.decision(fitted.validation))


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
    of_new_classes = [
        Example(row.text, name)
        for row in examples
        for name in row.classes
        if name not in model.classes
    ]
    yield from faults_of_rows(of_new_classes, examples)
    yield from slips_in_labels(examples, model.classes)


def _contradictions(model: Model, new: Rows, classes: Sequence[str]) -> Iterator[Contradiction]:
    if not (stored := model.fitted.stored_rows):
        return
    new = new[new.origins != Origin.WRITTEN]
    labels, learnt = named(new.label_sets, classes), named(stored.label_sets, classes)
    twins = twin_digests(new.inputs.texts)
    stored_twins = twin_digests(stored.texts)
    for row, text in enumerate(new.inputs.texts):
        is_twin = stored_twins == twins[row]
        is_alike = is_twin | (stored.vectors @ new.inputs.vectors[row] >= CONTRADICTING)
        for other in np.flatnonzero(is_alike):
            if learnt[other] != labels[row]:
                yield Contradiction(
                    text=text,
                    label=labels[row],
                    learnt_text=stored.texts[other],
                    learnt_label=learnt[other],
                    is_replaced=bool(is_twin[other]),
                )
