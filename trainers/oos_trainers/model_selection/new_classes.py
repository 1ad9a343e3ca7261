"""Teaches a finished model new classes, with no search."""

from dataclasses import replace

import numpy as np

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.detectors.base import IncrementalDetector
from oos_trainers.errors import InputError
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.model_selection.evaluation import operating_threshold
from oos_trainers.model_selection.held_out import needs_held_out_classes
from oos_trainers.model_selection.refitting import refitted, stored_problem
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.learnt_rows import learnt_rows_of


def with_new_classes(
    fitted: FittedClassifier,
    classes: tuple[str, ...],
    train: Rows,
    validation: Rows,
    old_validation: Rows,
    objective: Objective,
) -> FittedClassifier:
    """Learn the rows of the last `classes`, and keep the model's FRR or its objective's point.

    `train` and `validation` have the new rows. `old_validation` has the rows that picked the model.
    A new class is often made of texts that were out of scope until now, so their old rows go.
    """
    new, detector = train + validation, fitted.classifier.detector

    def without_relabelled(rows: Rows) -> Rows:
        return rows[~np.isin(digests(rows.inputs.cleaned), digests(new.inputs.cleaned))]

    stored = without_relabelled(fitted.stored_rows.rows()) if fitted.stored_rows else None
    if stored and isinstance(fitted.classifier.head, BlendedRidge):
        problem = stored_problem(fitted, stored).with_training_rows(train)
        problem = replace(problem, classes=classes, validation=problem.validation + validation)
        candidate, validation = refitted(fitted.classifier, problem), problem.validation
        stored = learnt_rows_of(problem).rows
    elif isinstance(detector, IncrementalDetector):
        for label in np.unique(train.labels):
            activations = fitted.classifier.activations(train[train.labels == label].inputs)
            detector = detector.with_class(activations, seed=int(label))
        classifier = replace(fitted.classifier, detector=detector)
        validation = without_relabelled(old_validation) + validation
        candidate, stored = (
            Candidate(classifier, classifier.score(validation)),
            stored and stored + new,
        )
    else:
        able = " or ".join(f"--method {name}" for name, m in METHODS.items() if m.adds_classes)
        raise InputError(
            "This model cannot take new classes. One from a new search can, with the default "
            f"method or {able}."
        )

    lacks_oos_rows, scores = needs_held_out_classes(validation), candidate.scores
    if lacks_oos_rows or fitted.calibration:
        threshold = threshold_with_same_frr(scores.validation, fitted.validation, fitted.threshold)
    else:
        threshold = operating_threshold(scores, objective)
    held_out = scores.with_unseen_classes if lacks_oos_rows and scores.unseen is not None else None
    return FittedClassifier(
        classes,
        candidate.classifier,
        threshold,
        trained_on=np.append(fitted.trained_on, digests(train.inputs.texts)),
        validated_on=digests(validation.inputs.texts),
        validation=scores.validation,
        held_out=held_out,
        cleaner=fitted.cleaner and fitted.cleaner.extended(new.inputs.cleaned),
        learnt_texts=fitted.learnt_texts and fitted.learnt_texts.extended(new),
        stored_rows=StoredRows.of(stored) if stored else None,
        confidence=fit_confidence(
            scores.validation, held_out or (fitted.held_out if lacks_oos_rows else None)
        ),
        optimism=fitted.optimism,
    )
