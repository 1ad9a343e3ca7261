"""Incremental learning: adds classes to a registered model without retraining its network."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from oos_search.registry.promotion import Promotion
from oos_search.registry.validation_rows import ValidationRows
from oos_search.registry.versions import Registry
from oos_search.results.schema import AddedClasses
from oos_search.tracking.store import Store
from oos_trainers.calibration.threshold import threshold_for_objective, threshold_with_same_frr
from oos_trainers.core.examples import Example, classes_of, texts_of
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import clean, digests
from oos_trainers.detectors.base import IncrementalDetector
from oos_trainers.errors import InputError, quoted
from oos_trainers.features.embedding import embed_examples
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model_selection.held_out import needs_held_out_classes
from oos_trainers.model_selection.splits import sides_by_hash


def add_classes(store: Store, reference: str, examples: Sequence[Example]) -> AddedClasses:
    """Register the extended model as a new version, which becomes champion if the old one was."""
    registry = Registry(store)
    old = registry.find(reference)
    model = registry.model(old)
    added = _new_names(examples, model)

    sides, before = sides_by_hash(examples, with_test=False), registry.validation_rows(old)
    # A new class is often made of texts that were out of scope until now.
    is_relabelled = np.isin(digests(texts_of(before.examples)), digests(texts_of(examples)))
    kept = compress(before.examples, ~is_relabelled)
    stored_rows = ValidationRows(before.objective, [*kept, *sides["validation"]])
    extended = Model(model.embedders, _extend_fitted(model, added, sides["train"], stored_rows))

    version = registry.derive(old, extended, stored_rows, "add-class")
    return AddedClasses(
        added=added,
        before=metrics_with_intervals(model.fitted.validation, model.threshold),
        after=metrics_with_intervals(extended.fitted.validation, extended.threshold),
        threshold=extended.threshold,
        model=Promotion(store).succeed(old, version, "extends"),
    )


def _new_names(examples: Sequence[Example], model: Model) -> tuple[str, ...]:
    names = classes_of(examples)
    if known := [name for name in names if name in model.classes]:
        raise InputError(f"The model already has {quoted(known)}. Give only rows of new classes.")
    if not names:
        raise InputError("Every row is out of scope. Give rows of the new classes.")
    return names


def _extend_fitted(
    model: Model, added: Sequence[str], train: Sequence[Example], stored_rows: ValidationRows
) -> FittedClassifier:
    classes = (*model.classes, *added)
    # New words are no slips, so these texts are cleaned but not corrected.
    cleaner = clean if model.fitted.cleaner else None
    rows, validation = (
        embed_examples(examples, classes, model.embedders, cleaner)
        for examples in (train, stored_rows.examples)
    )
    classifier = _extend_detector(model.fitted.classifier, rows)
    scored = classifier.score(validation)
    if needs_held_out_classes(validation) or model.fitted.calibration:
        threshold = threshold_with_same_frr(scored, model.fitted.validation, model.threshold)
    else:
        threshold = threshold_for_objective(scored.curve, stored_rows.objective)
    learnt = rows + validation
    trained_on = np.concatenate([model.fitted.trained_on, digests(texts_of(train))])
    return FittedClassifier(
        classes,
        classifier,
        threshold,
        trained_on,
        digests(validation.inputs.texts),
        scored,
        cleaner=model.fitted.cleaner and model.fitted.cleaner.extended(learnt.inputs.cleaned),
        learnt_texts=model.fitted.learnt_texts and model.fitted.learnt_texts.extended(learnt),
    )


def _extend_detector(classifier: Classifier, rows: Rows) -> Classifier:
    detector = classifier.detector
    if not isinstance(detector, IncrementalDetector):
        able = " or ".join(f"--method {name}" for name, m in METHODS.items() if m.adds_classes)
        raise InputError(f"This model cannot take new classes. One searched with {able} can.")
    for label in np.unique(rows.labels):
        activations = classifier.activations(rows[rows.labels == label].inputs)
        detector = detector.with_class(activations, seed=int(label))
    return replace(classifier, detector=detector)
