"""Changes a finished model with no search: it gets new rows, or nearly the same embedders."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.protection import with_protection
from oos_trainers.calibration.threshold import operating_threshold, threshold_with_same_frr
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import clean, digests, twin_digests
from oos_trainers.detectors.base import IncrementalDetector
from oos_trainers.errors import InputError
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.features.encoder import Encoder
from oos_trainers.heads.cnn import Cnn
from oos_trainers.heads.tuned import Tuned
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.left_out import MIN_OOS_ROWS
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model.opposites import Opposites
from oos_trainers.model_selection.ensemble import refit
from oos_trainers.model_selection.final_fit import rows_to_store
from oos_trainers.model_selection.left_out_reading import LeftOutReading
from oos_trainers.model_selection.problems import equipped_for
from oos_trainers.training.clusters import clustered
from oos_trainers.training.problem import Problem


def with_new_rows(
    model: Model,
    classes: tuple[str, ...],
    train: Rows,
    validation: Rows,
    old_validation: Rows,
    objective: Objective,
) -> FittedClassifier:
    """Learn more rows, and keep the model's FRR or, for new `classes`, its objective's point.

    `train` and `validation` have the new rows. `old_validation` has the rows that picked the model.
    A new row replaces the stored rows that are its twins, whatever their labels.
    """
    old, new = model.fitted, train + validation
    rows = old.stored_rows.rows() if old.stored_rows else old_validation
    label_of = dict(zip(twin_digests(new.inputs.cleaned), new.labels, strict=True))
    twins = twin_digests(rows.inputs.cleaned)
    is_replaced = np.isin(twins, list(label_of))
    new_labels = np.array([label_of[twin] for twin in twins[is_replaced]], np.int64)
    relabelled, rows = Rows(rows.inputs[is_replaced], new_labels), rows[~is_replaced]
    if old.stored_rows and (emptied := set(range(len(classes))) - {*rows.labels, *new.labels}):
        raise InputError(f"The class {classes[emptied.pop()]!r} would have no row left. Add one.")
    problem = _stored_problem(old, rows).with_training_rows(train)
    problem = replace(problem, classes=classes, validation=problem.validation + validation)
    lexicon = replace(
        old.lexicon,
        cleaner=old.lexicon.cleaner.extended(problem.all_rows.inputs.cleaned),
        learnt_texts=old.lexicon.learnt_texts.extended(relabelled + new),
        opposites=Opposites.of(problem.all_rows, len(classes)),
    )
    trained_on = np.append(old.trained_on, digests(train.inputs.texts))
    fitted = replace(_refitted(model, problem), trained_on=trained_on, lexicon=lexicon)
    has_oos_rows = fitted.validation.is_oos.sum() >= MIN_OOS_ROWS
    if old.calibration or old.traffic or classes == old.classes or not has_oos_rows:
        return fitted
    return replace(fitted, threshold=operating_threshold(fitted.left_out, objective))


def with_embedders(model: Model, change: Callable[[Embedder], Embedder]) -> Model:
    """Change each embedder, and the tuned encoders' base, into one that is nearly the same."""
    if not (stored := model.fitted.stored_rows):
        raise InputError("This model does not hold its texts, so it cannot be scored again.")
    encoder = _tuned_encoder(model.fitted.ensemble)
    if encoder and not model.fitted.ensemble.recipes:
        raise InputError("This tuned model cannot be scored again. One from a new search can.")
    embedders = tuple(map(change, model.embedders))
    inputs = replace(embed(stored.rows().inputs.cleaned, embedders, clean), texts=stored.texts)
    problem = _stored_problem(model.fitted, Rows(inputs, stored.labels))
    problem = replace(problem, encoder=encoder and encoder.holding(change(encoder.opened)))
    fitted = _refitted(Model(embedders, model.fitted), problem)
    return Model(embedders, with_protection(fitted, list(model.fitted.protected)))


def _tuned_encoder(ensemble: Ensemble) -> Encoder | None:
    return next((m.head.encoder for m in ensemble.members if isinstance(m.head, Tuned)), None)


def _stored_problem(fitted: FittedClassifier, rows: Rows) -> Problem:
    """Split a model's rows into training and validation rows, as they were."""
    was_validated = np.isin(digests(rows.inputs.texts), fitted.validated_on)
    heads = [member.head for member in fitted.ensemble.members]
    problem = Problem(
        fitted.classes,
        rows[:0],
        rows[was_validated],
        Objective.EER,
        word_vectors=next((head.words for head in heads if isinstance(head, Cnn)), None),
        encoder=_tuned_encoder(fitted.ensemble),
        reviewed=fitted.validated_on[fitted.left_out.reviewed_at],
    )
    return problem.with_training_rows(rows[~was_validated])


def _refitted(model: Model, problem: Problem) -> FittedClassifier:
    """The new threshold rejects as many in-scope validation rows as the old one did.

    One that was set on traffic stays, with the traffic's scores. The members keep their scales.
    """
    old, ensemble = model.fitted, model.fitted.ensemble
    if ensemble.recipes:
        methods = [METHODS[recipe.method] for recipe in ensemble.recipes]
        problem = equipped_for(methods, problem, model.embedders[0])
        recipes = ensemble.recipes
        if old.lexicon.is_guard:  # The clusters change with the rows, and so must their codes.
            problem, recipes = clustered(problem), tuple(replace(r, kept=()) for r in recipes)
        candidate = refit(recipes, ensemble.scales, problem)
        reading = LeftOutReading.of(model, problem)
        ensemble, scores = candidate.classifier, reading.scores(candidate.left_out)
    else:
        ensemble = _with_extended_detector(ensemble, problem, len(old.classes))
        scores = replace(old.left_out, rows=ensemble.score(problem.validation))
    fitted = replace(
        old,
        classes=problem.users_classes,
        ensemble=ensemble,
        validated_on=digests(problem.validation.inputs.texts),
        left_out=scores,
        stored_rows=old.stored_rows and rows_to_store(problem, ensemble),
        calibration=None,
        calibrated_on=old.calibrated_on[:0],
        named_rate=None,
    )
    if old.traffic:
        drawn = old.validated_on[old.left_out.reviewed_at][old.traffic.is_drawn_at_random]
        is_drawn = np.isin(fitted.validated_on[scores.reviewed_at], drawn)
        fitted = replace(fitted, traffic=replace(old.traffic, is_drawn_at_random=is_drawn))
    elif not old.is_calibration_live:
        threshold = threshold_with_same_frr(scores.validation, old.validation, old.threshold)
        fitted = replace(fitted, threshold=threshold)
    return replace(fitted, confidence=fit_confidence(scores, fitted.live_rows[0]))


def _with_extended_detector(ensemble: Ensemble, problem: Problem, n_old: int) -> Ensemble:
    """A model without recipes keeps its head, which has not learnt the validation rows."""
    [classifier], rows = ensemble.members, problem.train
    for label in range(n_old, problem.n_classes):
        if not isinstance(detector := classifier.detector, IncrementalDetector):
            raise InputError("This model cannot take new classes. One from a new search can.")
        activations = classifier.activations(rows[rows.labels == label].inputs)
        classifier = replace(classifier, detector=detector.with_class(activations, seed=label))
    return replace(ensemble, members=(classifier,))
