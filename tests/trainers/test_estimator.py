import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import oos_trainers
from oos_trainers import InputError, OpenSetClassifier
from oos_trainers.core.origins import Use, may
from oos_trainers.core.text import twin_digests
from oos_trainers.features.converted import ConvertedEmbedder
from tests.samples import EXAMPLE

ROWS = pd.read_csv(EXAMPLE)[::2]
TEXTS = ["my bike will not unlock", "a recipe for lentil soup"]


@pytest.fixture(scope="module")
def estimator(tmp_path_factory):
    return OpenSetClassifier(cache_dir=tmp_path_factory.mktemp("embeddings"))


@pytest.fixture(scope="module")
def fitted(estimator):
    return clone(estimator).fit(ROWS.text, ROWS.label)


def test_it_labels_and_rejects(fitted):
    assert fitted.predict(TEXTS).tolist() == ["unlock_problem", "oos"]
    assert (fitted.oos_score(TEXTS) > fitted.model_.threshold).tolist() == [False, True]
    assert fitted.classes_.tolist() == sorted({*fitted.model_.classes, "oos"})


@pytest.mark.parametrize("container", [list, np.array])
def test_lists_arrays_and_series_give_one_model(estimator, fitted, container):
    again = clone(estimator).fit(container(ROWS.text.tolist()), container(ROWS.label.tolist()))
    assert np.array_equal(again.oos_score(container(TEXTS)), fitted.oos_score(pd.Series(TEXTS)))


def test_probabilities_and_scores_agree_with_the_answers(fitted):
    texts = pd.read_csv(EXAMPLE).text[1::6]
    chances, answers = fitted.predict_proba(texts), fitted.predict(texts).tolist()
    assert chances.min() >= 0
    assert chances.sum(axis=1) == pytest.approx(1)
    for scores in (chances, fitted.decision_function(texts)):
        assert fitted.classes_[scores.argmax(axis=1)].tolist() == answers
    confidences = [each.confidence for each in fitted.model_.predict(texts)]
    assert np.median(np.abs(chances.max(axis=1) - confidences)) < 1e-3


def test_integer_labels_need_no_setting(estimator):
    inside = ROWS[ROWS.label != "oos"][::2]
    codes = pd.factorize(inside.label)[0]
    model = clone(estimator).fit(inside.text, codes)
    assert model.predict(TEXTS)[1] == model.classes_[0] == -1
    assert model.score(inside.text, codes) == 1


def test_the_usual_names_mean_out_of_scope_and_an_unknown_validation_label_is_named(estimator):
    rows = ROWS[::2].replace({"label": {"oos": "Out_Of_Scope"}})
    given = {"X_val": ROWS.text[1::6], "y_val": ROWS.label[1::6].replace("pricing", "prcing")}
    with pytest.warns(UserWarning, match="not in y.*'prcing'"):
        model = clone(estimator).fit(rows.text, rows.label, **given)
    assert "Out_Of_Scope" not in model.model_.classes
    assert model.predict(TEXTS)[1] == "Out_Of_Scope"


def test_with_no_labels_it_is_a_guard_that_keeps_a_named_rate(estimator):
    every = pd.read_csv(EXAMPLE)
    guard = clone(estimator).set_params(max_frr=0.1).fit(ROWS.text[ROWS.label != "oos"])
    assert guard.predict(TEXTS).tolist() == guard.classes_.tolist() == ["in_scope", "oos"]
    assert (guard.decision_function(TEXTS) > 0).tolist() == [False, True]
    rates = guard.model_.score(every.text[1::2], every.label[1::2]).rates(guard.model_.threshold)
    assert (rates.iser, rates.frr < 0.2, rates.auroc > 0.75) == (0, True, True)


def test_an_embedder_from_a_folder_is_unpickled(embedder, tmp_path):
    embedder.save(tmp_path / "embedder")
    opened = ConvertedEmbedder(embedder._folder, str(tmp_path / "embedder"), None)
    assert np.array_equal(pickle.loads(pickle.dumps(opened))(TEXTS), embedder(TEXTS))


def test_integer_labels_come_back_as_integers(estimator):
    codes, names = pd.factorize(ROWS.label.where(ROWS.label != "oos"))
    model = clone(estimator).set_params(oos_label=-1).fit(ROWS.text, codes)
    assert model.predict(TEXTS).tolist() == [names.get_loc("unlock_problem"), -1]
    assert model.score(ROWS.text, codes) > 0.8


def test_it_rejects_with_no_out_of_scope_row_to_learn_from(estimator):
    inside = ROWS[ROWS.label != "oos"]
    model = clone(estimator).set_params(method="knn", oos_label="none of these at all")
    assert model.fit(inside.text, inside.label).predict(TEXTS)[1] == "none of these at all"


def test_a_named_rate_is_set_on_rows_that_it_never_learnt(estimator):
    fitted = clone(estimator).set_params(max_frr=0.2).fit(ROWS.text, ROWS.label).model_.fitted
    keys = fitted.left_out.keys[may(Use.CALIBRATE, fitted.left_out.origins)]
    assert len(keys) >= 4
    assert not set(keys) & set(twin_digests(fitted.stored_rows.texts))
    assert fitted.left_out.usable(Use.CALIBRATE).is_rejected(fitted.threshold).mean() <= 0.2


def test_scikit_learns_model_selection_takes_it(estimator):
    assert cross_val_score(estimator, ROWS.text, ROWS.label, cv=2, scoring="f1_macro").min() > 0.4
    grid = {"method": ["knn"], "method_params": [{"k": 1}, {"k": 3}]}
    search = GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(ROWS.text, ROWS.label)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.predict(TEXTS)[0] == "unlock_problem"


def test_it_survives_pickle_and_saves_a_folder_that_opens(fitted, tmp_path):
    assert pickle.loads(pickle.dumps(fitted)).model_.predict(TEXTS) == fitted.model_.predict(TEXTS)
    fitted.save(tmp_path / "saved")
    loaded = oos_trainers.load(tmp_path / "saved")
    assert loaded.predict(TEXTS) == fitted.model_.predict(TEXTS)
    assert pickle.loads(pickle.dumps(loaded)).predict(TEXTS) == loaded.predict(TEXTS)


def test_it_needs_nothing_of_the_service():
    script = "import sys, oos_trainers.estimator; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"ray", "optuna", "mlflow", "oos_search"} & set(imported)


@pytest.mark.parametrize(
    ("params", "labels", "message"),
    [
        ({"method": "magic"}, ["a", "b"], "no method 'magic'. Choose from: fusion"),
        ({"method_params": {"k": 1}}, ["a", "b"], "fusion has no setting 'k'"),
        ({"objective": "f1"}, ["a", "b"], "no objective 'f1'"),
        ({"max_frr": 5}, ["a", "b"], "max_frr is 5"),
        ({}, ["a", None], "label at position 1 is None"),
        ({}, ["a"], "2 texts and 1 labels"),
        ({}, ["a", "a"], "only one class"),
    ],
)
def test_bad_input_is_named(params, labels, message):
    with pytest.raises(InputError, match=message):
        OpenSetClassifier(**params).fit(TEXTS, labels)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        OpenSetClassifier().predict(TEXTS)
