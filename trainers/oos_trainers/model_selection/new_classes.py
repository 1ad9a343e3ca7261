"""Teaches a finished model new classes, with no search."""

from dataclasses import replace
from typing import cast

import numpy as np

from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.detectors.averaged import AveragedScores
from oos_trainers.detectors.base import IncrementalDetector
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.encodings.codes import extended_codes
from oos_trainers.errors import InputError
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.model_selection.ensemble import joined
from oos_trainers.model_selection.evaluation import operating_threshold
from oos_trainers.model_selection.held_out import needs_held_out_classes
from oos_trainers.training.blended_ridge import fit_blended_ridge
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem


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
        was_validated = np.isin(digests(stored.inputs.texts), fitted.validated_on)
        validation = stored[was_validated] + validation
        problem = Problem(classes, train, validation, objective)
        problem = problem.with_training_rows(stored[~was_validated])
        candidate, stored = _refitted(fitted.classifier, problem), learnt_rows_of(problem).rows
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
    has_stand_ins = lacks_oos_rows and scores.unseen is not None
    return FittedClassifier(
        classes,
        candidate.classifier,
        threshold,
        trained_on=np.append(fitted.trained_on, digests(train.inputs.texts)),
        validated_on=digests(validation.inputs.texts),
        validation=scores.validation,
        held_out=scores.with_unseen_classes if has_stand_ins else None,
        cleaner=fitted.cleaner and fitted.cleaner.extended(new.inputs.cleaned),
        learnt_texts=fitted.learnt_texts and fitted.learnt_texts.extended(new),
        stored_rows=StoredRows.of(stored) if stored else None,
        optimism=fitted.optimism,
    )


def _refitted(classifier: Classifier, problem: Problem) -> Candidate:
    """Fit each member of a `fusion` model again, with its own settings and extended codes."""
    head, detector = cast(BlendedRidge, classifier.head), classifier.detector
    detectors = detector.members if isinstance(detector, AveragedScores) else (detector,)
    members = []
    for regression, old in zip(head.regressions, detectors, strict=True):
        assert isinstance(old, FusedScores) and old.codes is not None and regression.ridge
        fit = fit_blended_ridge(
            problem, shares=regression.shares, gamma=regression.gamma, ridge=regression.ridge
        )
        codes = extended_codes(old.codes, fit.class_cosines)
        members.append(fit.candidate(replace(old, codes=codes, boosts=fit.boosts), codes))
    return joined(members)
