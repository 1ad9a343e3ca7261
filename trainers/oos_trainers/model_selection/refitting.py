"""Changes a finished model with no search: its rows change, or its embedders a little."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from oos_trainers.calibration.goal import Goal
from oos_trainers.core.label_sets import has_several
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, Rows, named
from oos_trainers.core.text import clean, twin_digests
from oos_trainers.detectors.base import IncrementalDetector
from oos_trainers.errors import InputError
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.heads.cnn import Cnn
from oos_trainers.heads.tuned import tuned_encoder
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model_selection.final_fit import EnsemblePlan, FinalFit, LearntEnsemble
from oos_trainers.model_selection.problems import equipped_for
from oos_trainers.model_selection.splits import Splits
from oos_trainers.reading.filler import Filler
from oos_trainers.training.clusters import clustered
from oos_trainers.training.problem import Problem


def with_new_rows(
    model: Model, classes: tuple[str, ...], new: Rows, splits: Splits, goal: Goal
) -> FittedClassifier:
    """Learn more rows. Each replaces the stored rows that are its twins, whatever their labels.

    `splits` has the model's calibration rows and traffic, which are scored again.
    """
    old = model.fitted
    methods = (METHODS[recipe.method]() for recipe in old.ensemble.recipes)
    if new.has_several_labels and {method.suits_several_labels for method in methods} != {True}:
        raise InputError(
            "This model cannot learn rows with several labels. Put them in its data, and launch "
            "again with the default method."
        )
    if old.stored_rows:
        rows = old.stored_rows.rows()
    else:
        rows = old.reader.rows_to_learn(splits.validation, classes, model.embedders)
    place_of = {key: place for place, key in enumerate(twin_digests(new.inputs.texts))}
    keys = twin_digests(rows.inputs.texts)
    is_replaced = np.isin(keys, list(place_of))
    labels = new.label_sets[[place_of[key] for key in keys[is_replaced]]]
    reader, rows = (
        old.reader.taught(replace(rows[is_replaced], label_sets=labels)),
        rows[~is_replaced],
    )
    if old.stored_rows and (emptied := set(range(len(classes))) - {*(rows + new).label_sets.flat}):
        raise InputError(f"The class {classes[emptied.pop()]!r} would have no row left. Add one.")
    # A fix was picked because it was answered wrongly, so it gets no left-out score. One with
    # several labels needs it, as it may be the only row to show when a further label applies.
    is_fix = (new.origins == Origin.FIX) & ~has_several(new.label_sets)
    is_trained = is_fix | (new.origins == Origin.WRITTEN)
    problem = _stored_problem(old, rows).with_training_rows(new[is_trained])
    problem = replace(problem, classes=classes, validation=problem.validation + new[~is_trained])
    return _refitted(replace(model, fitted=replace(old, reader=reader)), problem, splits, goal)


def without_rows(model: Model, keys: set[int], splits: Splits, goal: Goal) -> FittedClassifier:
    """Fit again all that has learnt these rows: the reader, the heads, and any adapter."""
    old, gone = model.fitted, np.array(list(keys), np.uint64)
    if not (old.stored_rows and old.ensemble.recipes):
        raise InputError("Its format does not record how it was fitted.")
    rows = old.stored_rows.rows()
    rows = rows[~np.isin(twin_digests(rows.inputs.texts), gone)]
    if emptied := set(range(len(old.classes))) - set(rows.label_sets.flat):
        raise InputError(f"The class {old.classes[emptied.pop()]!r} would have no row left.")
    reader = old.reader.untaught()
    if reader.speller and reader.filler:
        examples = list(map(Example, rows.inputs.texts, named(rows.label_sets, old.classes)))
        reader = replace(reader, filler=Filler.fit(examples, model.embedders[0], reader.speller))
    recipes = (
        replace(r, kept=()) if METHODS[r.method].uses_encoder else r for r in old.ensemble.recipes
    )
    ensemble, trained_on = (
        replace(old.ensemble, recipes=tuple(recipes)),
        np.setdiff1d(old.trained_on, gone),
    )
    emptied_model = replace(
        model, fitted=replace(old, reader=reader, ensemble=ensemble, trained_on=trained_on)
    )
    return _refitted(emptied_model, _stored_problem(old, rows), splits, goal)


def with_embedders(model: Model, change: Callable[[Embedder], Embedder]) -> Model:
    """Change each embedder, and the tuned encoders' base, into one that is nearly the same."""
    if not (stored := model.fitted.stored_rows):
        raise InputError("This model does not hold its texts, so it cannot be scored again.")
    encoder = tuned_encoder(member.head for member in model.fitted.ensemble.members)
    if encoder and not model.fitted.ensemble.recipes:
        raise InputError("This tuned model cannot be scored again. One from a new search can.")
    embedders, rows = tuple(map(change, model.embedders)), stored.rows()
    inputs = replace(embed(rows.inputs.cleaned, embedders, clean), texts=stored.texts)
    problem = _stored_problem(model.fitted, replace(rows, inputs=inputs))
    problem = replace(problem, encoder=encoder and encoder.holding(change(encoder.opened)))
    # The texts of its calibration rows and its traffic are not at hand, so only its FRR is kept.
    goal = replace(Goal.of(model.fitted), target_rate=None)
    return Model(embedders, _refitted(Model(embedders, model.fitted), problem, Splits([]), goal))


def _stored_problem(fitted: FittedClassifier, rows: Rows) -> Problem:
    """Split a model's rows into training and validation rows, as they were."""
    was_scored = np.isin(fitted.keys(rows.inputs.texts), fitted.left_out.keys)
    heads = [member.head for member in fitted.ensemble.members]
    problem = Problem(
        fitted.classes,
        rows[:0],
        rows[was_scored],
        Objective.EER,
        word_vectors=next((head.words for head in heads if isinstance(head, Cnn)), None),
        encoder=tuned_encoder(heads),
    )
    return problem.with_training_rows(rows[~was_scored])


def _refitted(model: Model, problem: Problem, splits: Splits, goal: Goal) -> FittedClassifier:
    """The members keep their scales. A named rate is dropped if too few of its rows are left."""
    goal, named = replace(goal, target_rate=None), goal
    old, ensemble, recipes = model.fitted, model.fitted.ensemble, model.fitted.ensemble.recipes
    if recipes:
        problem = equipped_for([METHODS[r.method] for r in recipes], problem, model.embedders[0])
        if len(old.classes) == 1:  # The clusters change with the rows, and so must their codes.
            problem, recipes = clustered(problem), tuple(replace(r, kept=()) for r in recipes)
        learnt = EnsemblePlan(recipes, ensemble.scales, old.reader).learn(problem, model.embedders)
    else:
        ensemble = _with_extended_detector(ensemble, problem, len(old.classes))
        rows = problem.validation
        keys = twin_digests(rows.inputs.texts)
        scores = LeftOutScores(ensemble.score(rows), old.left_out.unseen, rows.origins, keys)
        learnt = LearntEnsemble(ensemble, scores)
    fitted = FinalFit(problem, model.embedders, splits, goal).decide(learnt, old.reader)
    if named.target_rate:
        with suppress(InputError):
            fitted = replace(fitted, decision=named.fit(fitted.left_out, fitted.classes))
    # The stored rows lack twins, and the rows past a class's limit.
    trained_on = np.setdiff1d(np.union1d(old.trained_on, fitted.trained_on), fitted.left_out.keys)
    stored_rows = old.stored_rows and fitted.stored_rows
    return replace(fitted, trained_on=trained_on, stored_rows=stored_rows, optimism=old.optimism)


def _with_extended_detector(ensemble: Ensemble, problem: Problem, n_old: int) -> Ensemble:
    """A model without recipes keeps its head, which has not learnt the validation rows."""
    [classifier], rows = ensemble.members, problem.train
    for label in range(n_old, problem.n_classes):
        if not isinstance(detector := classifier.detector, IncrementalDetector):
            raise InputError("This model cannot take new classes. One from a new search can.")
        activations = classifier.activations(rows[rows.labels == label].inputs)
        classifier = replace(classifier, detector=detector.with_class(activations, seed=label))
    return replace(ensemble, members=(classifier,))
