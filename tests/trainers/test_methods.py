"""The contract that every method keeps."""

import json
import pickle
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import optuna
import pytest

from oos_trainers.core.component import write_component
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.methods.base import STEPS
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.table import METHODS
from oos_trainers.model.ensemble import Scale
from oos_trainers.model_selection.ensemble import refit
from oos_trainers.model_selection.trial import trial_steps
from oos_trainers.training.candidate import Preview
from oos_trainers.training.svm import fit_centre_similarity
from tests.samples import clusters, toy_problem

PROBLEM = toy_problem()
# The others need real texts, which test_known_faults.py has.
ON_VECTORS = {name: method for name, method in METHODS.items() if not method.uses_encoder}
every_method = pytest.mark.parametrize("name", ON_VECTORS)

SCORE_IN_A_NEW_PROCESS = """
import json, pathlib, pickle, sys
from oos_trainers.model.classifier import Classifier
from oos_trainers.core.component import read_component
from oos_trainers.model.migrations import migrated

folder = pathlib.Path(sys.argv[1])
inputs = pickle.loads((folder / "inputs").read_bytes())
files = folder.glob("*.safetensors")
stored = {f.stem: read_component(f, Classifier, migrated) for f in files}
print(json.dumps({name: each(inputs).oos.tolist() for name, each in stored.items()}))
assert not {"ray", "optuna", "mlflow", "oos_search", "sklearn", "gensim"} & set(sys.modules)
training = ("training", "methods", "encodings", "calibration", "model_selection", "estimator")
assert not {f"oos_trainers.{name}" for name in training} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def steps():
    return {name: list(method().fit(PROBLEM, seed=0)) for name, method in ON_VECTORS.items()}


@pytest.fixture(scope="module")
def reloaded_scores(steps, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifiers")
    (folder / "inputs").write_bytes(pickle.dumps(PROBLEM.validation.inputs))
    for name, classifiers in steps.items():
        write_component(classifiers[-1], folder / f"{name}.safetensors")
    command = [sys.executable, "-c", SCORE_IN_A_NEW_PROCESS, folder]
    return json.loads(subprocess.check_output(command))


@every_method
def test_it_learns_in_steps(name, steps):
    assert 1 <= len(steps[name]) <= STEPS
    rates = steps[name][-1].score(PROBLEM.validation).rates(0)
    assert rates.iser <= 0.05
    assert rates.auroc >= 0.85
    assert len(steps[name][-1].codes) == PROBLEM.n_classes


@every_method
def test_it_scores_alike_in_a_new_process(name, steps, reloaded_scores):
    assert steps[name][-1](PROBLEM.validation.inputs).oos == pytest.approx(reloaded_scores[name])


@every_method
def test_a_seed_gives_one_classifier_that_later_steps_leave_alone(name, steps):
    again = next(METHODS[name]().fit(PROBLEM, seed=0))
    inputs = PROBLEM.validation.inputs
    assert np.array_equal(again(inputs).oos, steps[name][0](inputs).oos)


@every_method
def test_a_score_does_not_depend_on_the_batch(name, steps):
    classifier, inputs = steps[name][-1], PROBLEM.validation.inputs
    assert classifier(inputs[3:4]).oos == pytest.approx(classifier(inputs).oos[3:4], abs=1e-4)


@every_method
def test_it_is_scored_on_the_same_rows_as_all_others_and_can_be_fitted_again(name):
    trial, candidate = next(trial_steps(METHODS[name](), PROBLEM, seed=0))
    assert np.array_equal(trial.scores.validation.labels, PROBLEM.validation.labels)
    assert len(trial.scores.unseen) == np.sum(~PROBLEM.validation.is_oos)
    inputs = PROBLEM.validation.inputs
    again = refit([trial.recipe], [Scale()], PROBLEM).classifier
    assert again(inputs).oos == pytest.approx(candidate.classifier(inputs).oos, abs=1e-5)


def test_a_networks_trial_is_previewed_by_one_and_is_not_trained_again(monkeypatch):
    steps = list(trial_steps(METHODS["random-encoding"](epochs=10), PROBLEM, 0, with_previews=True))
    assert [isinstance(step, Preview) for step in steps] == [True] * 8 + [False] * 10
    trial, _ = steps[-1]
    with monkeypatch.context() as patch:
        patch.setattr("oos_trainers.training.network.NetworkTrainer.train", None)
        again = refit([trial.recipe], [Scale()], PROBLEM)
        assert again.scores.unseen == pytest.approx(trial.scores.unseen)
    assert again.classifier.recipes[0].kept == ()
    fewer = refit([trial.recipe], [Scale()], PROBLEM.with_known_classes(np.arange(2)))
    assert len(fewer.classifier.members[0].codes) == 2


def test_a_retrained_method_scores_a_row_without_its_twins_and_a_class_without_its_fold():
    rows = PROBLEM.validation[~PROBLEM.validation.is_oos]
    twins = [f"{text.upper()}!" for text in rows.inputs.texts]
    problem = PROBLEM.with_training_rows(
        Rows(Inputs(twins, rows.inputs.vectors, twins), rows.labels)
    )
    [candidate] = METHODS["knn"](k=1).candidates(problem, seed=0)
    assert candidate.classifier.score(rows).oos_score == pytest.approx(0, abs=1e-5)
    assert candidate.scores.validation.in_scope_scores.min() > 0.01
    learnt = problem.train + rows
    others = np.not_equal.outer(rows.labels, learnt.labels)
    nearest = np.where(others, rows.inputs.vectors @ learnt.inputs.vectors.T, -1).max(axis=1)
    assert candidate.scores.unseen == pytest.approx(1 - nearest, abs=1e-5)


@pytest.mark.parametrize(
    "name", ["softmax", "svm", "weibull-svm", "cbs-svm", "open-ensemble", "fusion"]
)
def test_two_classes_are_enough(name):
    trial, _ = next(trial_steps(METHODS[name](), PROBLEM.with_known_classes(np.arange(2)), seed=0))
    assert np.isfinite(trial.scores.loss(PROBLEM.objective))


@pytest.mark.parametrize("name", ["knn", "mahalanobis", "ncm", "open-ensemble"])
def test_an_incremental_detector_takes_a_new_class(name, steps):
    classifier = steps[name][-1]
    taught, unseen = (classifier.activations(clusters([4] * 20, seed).inputs) for seed in (0, 1))
    scores = classifier.detector.with_class(taught, seed=0)(unseen)
    assert np.mean(scores.classes.argmax(axis=1) == 4) >= 0.8
    assert scores.oos.mean() < classifier.detector(unseen).oos.mean()


@every_method
def test_what_it_suggests_trains_even_on_classes_of_one_row(name):
    problem = replace(PROBLEM, train=clusters([0, 1, 1, 2, 2, 2, 3, 3, 3], 0))
    screened = [ScreenedEncoding(seed, 10, 0, 0, 0, 0, 0) for seed in range(8)]
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    for _ in range(4):
        params = asdict(METHODS[name](**METHODS[name].suggest(SearchSpace(study.ask(), screened))))
        method = METHODS[name](**json.loads(json.dumps(params)))
        scores = next(method.fit(problem, seed=0))(problem.validation.inputs)
        assert np.isfinite(scores.oos).all()
        assert np.isfinite(scores.classes).all()


def test_one_long_document_does_not_choose_its_classs_words():
    texts = ["bike wheel", "bike seat", "bike " + "zzz " * 500, "soup pot", "soup bowl", "soup"]
    rows = Rows(Inputs(texts, np.zeros((6, 1)), texts), np.repeat([0, 1], 3))
    head = fit_centre_similarity(rows, words_a_class=2, cost=1, seed=0)
    assert {head.vocabulary[word] for word in head.chosen[0]} == {"bike", "soup"}
