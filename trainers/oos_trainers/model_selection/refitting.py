"""Fits a finished model again from the rows that it stores, with no search."""

from dataclasses import replace
from typing import cast

import numpy as np

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import clean, digests
from oos_trainers.detectors.averaged import AveragedScores
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.encodings.codes import extended_codes
from oos_trainers.errors import InputError
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.heads.tuned import Tuned
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.model_selection.ensemble import joined
from oos_trainers.training.blended_ridge import fit_blended_ridge
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem


def with_embedders(model: Model, embedders: tuple[Embedder, ...]) -> Model:
    """Move a model to nearly the same embedders, and score its validation rows again.

    The new threshold rejects as many in-scope validation rows as the old one did.
    """
    fitted = model.fitted
    if not fitted.stored_rows:
        raise InputError("This model does not hold its texts, so it cannot be scored again.")
    inputs = embed(fitted.stored_rows.texts, embedders, clean)
    rows = Rows(inputs, fitted.stored_rows.labels)
    problem, classifier = stored_problem(fitted, rows), fitted.classifier
    if isinstance(classifier.head, BlendedRidge):
        candidate, rows = refitted(classifier, problem), learnt_rows_of(problem).rows
    elif isinstance(classifier.head, Tuned):
        raise InputError("A fine-tuned model cannot be scored again without a new search.")
    else:
        candidate = Candidate(classifier, classifier.score(problem.validation))
    scores = candidate.validation
    moved = replace(
        fitted,
        classifier=candidate.classifier,
        threshold=threshold_with_same_frr(scores, fitted.validation, fitted.threshold),
        validated_on=digests(problem.validation.inputs.texts),
        validation=scores,
        calibration=None,
        named_rate=None,
        stored_rows=StoredRows.of(rows),
        confidence=fit_confidence(scores, fitted.held_out),
    )
    return Model(embedders, moved)


def stored_problem(fitted: FittedClassifier, rows: Rows) -> Problem:
    """Split a model's stored rows into training and validation rows, as they were."""
    was_validated = np.isin(digests(rows.inputs.texts), fitted.validated_on)
    problem = Problem(fitted.classes, rows[:0], rows[was_validated], Objective.EER)
    return problem.with_training_rows(rows[~was_validated])


def refitted(classifier: Classifier, problem: Problem) -> Candidate:
    """Fit each member of a `fusion` model again, with its own settings. Codes may be extended."""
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
