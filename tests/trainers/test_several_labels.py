"""Rows with several labels: the arrays, the measures, the head, the answers and the estimator."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from oos_trainers import InputError, OpenSetClassifier, SecondOpinion
from oos_trainers.calibration.goal import Goal
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.label_sets import from_mask, padded, to_mask
from oos_trainers.core.labels import label_of
from oos_trainers.core.rows import Example, Inputs, Rows, labels_of, texts_of
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics.f1 import metrics_by_class
from oos_trainers.metrics.label_cut import best_label_cut
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import Scores
from oos_trainers.model_selection.gate import Contender, Gate
from oos_trainers.model_selection.openness import Draw, openness_curve
from oos_trainers.model_selection.splits import split
from oos_trainers.serving.rasa import parse_result
from oos_trainers.training import experts
from oos_trainers.training.blended_ridge import fit_blended_ridge
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem
from tests.samples import SPLITS, with_pairs

TRAIN = with_pairs(SPLITS.train + SPLITS.validation, 80)
TEST = with_pairs(SPLITS.test, 16)
BOTH = "my bike will not unlock and how much is a day pass"
CLASSES = np.arange(5)


def random_scores(seed, noise=0.3, rows=60):
    rng = np.random.default_rng(seed)
    has_label = rng.random((rows, 5)) < 0.35
    has_label[:2] = [[True] * 5, [False] * 5]
    classes = has_label + rng.normal(0, noise, has_label.shape)
    return Scores.of_classifier(classes, -classes.max(axis=1)).against(
        from_mask(has_label)
    ), has_label


@given(st.integers(0, 1000), st.floats(0, 1), st.floats(-1.5, 0))
def test_the_measures_are_scikit_learns(seed, cut, threshold):
    scores, has_label = random_scores(seed)
    classes = scores.class_scores
    answers = (classes >= cut) | (classes == classes.max(axis=1, keepdims=True))
    answers &= (scores.oos_score <= threshold)[:, None]

    rates = (shown := scores.with_classes_from(cut)).rates(threshold)
    assert rates.micro_f1 == pytest.approx(f1_score(has_label, answers, average="micro"))
    assert rates.exact_share == pytest.approx(accuracy_score(has_label, answers))
    by_class = metrics_by_class(shown.label_sets, shown.answers(threshold), "abcde").values()
    assert [each.f1 for each in by_class] == pytest.approx(
        f1_score(has_label, answers, average=None)
    )


@given(st.integers(0, 1000))
def test_no_other_cut_has_a_better_micro_f1(seed):
    scores = (scores := random_scores(seed, rows=20)[0])[~scores.is_oos]
    best = scores.with_classes_from(best_label_cut(scores)).rates(np.inf).pooled_f1
    others = (scores.with_classes_from(cut).rates(np.inf).pooled_f1 for cut in np.arange(0, 2, 0.1))
    assert best >= max(others) - 1e-9


def test_with_one_label_a_row_there_is_no_cut():
    scores, _ = random_scores(0)
    assert best_label_cut(scores.against(scores.labels)) is None


def test_the_gate_sees_a_model_that_misses_further_labels():
    scores, _ = random_scores(0, noise=0.1, rows=300)
    full, first_only = (Contender(each, -0.5) for each in (scores.with_classes_from(0.5), scores))
    assert "micro-F1" in (verdict := Gate(Objective.EER).judge(full, first_only)).reason
    assert verdict.promoted and not Gate(Objective.EER).judge(first_only, full).promoted


def toy_rows(count, seed):
    rng = np.random.default_rng(seed)
    sets = padded([set(rng.choice(5, rng.integers(1, 3)).tolist()) for _ in range(count)])
    vectors = unit_length(to_mask(sets, np.arange(16)) + rng.normal(0, 0.1, (count, 16)))
    texts = [f"row {seed}x{row}" for row in range(count)]
    return Rows(Inputs(texts, vectors.astype(np.float32), texts), sets)


def toy_problem(rows=60):
    return Problem(tuple("abcde"), toy_rows(rows, 0), toy_rows(40, 1), Objective.EER)


def test_left_out_outputs_are_those_of_a_fit_without_the_row_or_its_classes():
    problem = toy_problem()
    fit = fit_blended_ridge(problem, shares=(1, 0, 0, 0), gamma=0.5, ridge=0.1)
    rows = learnt_rows_of(problem).rows
    kernel = np.exp(rows.inputs.vectors @ rows.inputs.vectors.T - 1)
    targets = to_mask(rows.label_sets, CLASSES)

    def output(row, is_kept):
        system = kernel[np.ix_(is_kept, is_kept)] + 0.1 * np.eye(is_kept.sum())
        return kernel[row, is_kept] @ np.linalg.solve(system, targets[is_kept])

    for at, row in enumerate(range(60, 100)):
        assert fit.validation.outputs[at, :5] == pytest.approx(
            output(row, np.arange(100) != row), abs=1e-3
        )
    unseen = 60 + np.flatnonzero(problem.can_be_unseen)
    assert 0 < len(unseen) < 40
    for found, row, fold in zip(fit.unseen.outputs, unseen, problem.unseen_folds, strict=True):
        is_kept = ~targets[:, problem.class_folds == fold].any(axis=1)
        assert found[:5] == pytest.approx(output(row, is_kept), abs=1e-3)
        assert not targets[row, problem.class_folds != fold].any()


def test_experts_learn_classes_that_have_more_rows_than_they_hold(monkeypatch):
    for name, size in {
        "MAX_ROWS_UNCUT": 200,
        "MAX_ROWS": 200,
        "MAX_OWN_ROWS": 80,
        "SAMPLED_ROWS": 60,
    }.items():
        monkeypatch.setattr(experts, name, size)
    [candidate] = Fusion(spelling_share=0).candidates(problem := toy_problem(600), 0)
    assert len(learnt_rows_of(problem).experts) == 5
    assert candidate.scores.rows.mislabelled.mean() < 0.1


def test_a_class_that_only_comes_with_others_keeps_a_training_row():
    rows = [*SPLITS.train, *(Example(f"text {n}", ("pricing", f"rare {n}")) for n in range(30))]
    assert sum(name.startswith("rare") for name in split(rows).classes) == 30


@pytest.fixture(scope="module")
def estimator(tmp_path_factory):
    return OpenSetClassifier(cache_dir=tmp_path_factory.mktemp("embeddings"))


@pytest.fixture(scope="module")
def fitted(estimator):
    return estimator.fit(texts_of(TRAIN), [list(row.classes) for row in TRAIN])


def test_an_answer_has_every_class_that_applies_best_first(fitted):
    texts = [BOTH, "my bike will not unlock", "a recipe for lentil soup"]
    both, one, none = fitted.model_.predict(texts)
    assert sorted(both.labels) == ["pricing", "unlock_problem"]
    assert both.labels == [each.label for each in both.ranking[:2]] and both.label == both.labels[0]
    assert (one.labels, none.labels) == (["unlock_problem"], [])
    assert fitted.predict(texts).tolist() == [both.labels, one.labels, []]
    first, second, third, *_ = parse_result(both).intent_ranking
    assert first.confidence == second.confidence > third.confidence


def test_a_fit_for_the_openness_curve_gives_several_labels_as_the_model_does(fitted):
    model = fitted.model_.fitted
    uncut = model.validation.with_classes_from(np.inf)
    whole, drawn = openness_curve(model, {Draw(size=2, seed=0): uncut})
    assert drawn.macro_f1 == pytest.approx(whole.macro_f1, abs=0.01)
    assert uncut.rates(model.threshold).macro_f1 < whole.macro_f1 - 0.02


def test_the_figures_are_those_of_the_answers_and_learnt_rows_get_their_labels(fitted):
    model = fitted.model_
    right = [
        label_of(a.labels) == row.label
        for a, row in zip(model.predict(texts_of(TEST)), TEST, strict=True)
    ]
    rates = model.score(texts_of(TEST), labels_of(TEST)).rates(model.threshold)
    assert (
        rates.exact_share
        == np.mean(right)
        == fitted.score(texts_of(TEST), [r.classes for r in TEST])
    )
    assert rates.micro_f1 > 0.7
    assert [label_of(each.labels) for each in model.predict(texts_of(TRAIN[-30:]))] == labels_of(
        TRAIN[-30:]
    )


@pytest.mark.parametrize("label", ["pricing", "unlock_problem"])
def test_only_keeps_the_allowed_labels(fitted, label):
    assert fitted.model_.predict([BOTH], only=[label, "lost_item"])[0].labels == [label]


def test_a_protected_class_is_no_further_label_without_its_confidence(fitted):
    model = fitted.model_
    first, second = model.predict([BOTH])[0].labels
    decision = replace(Goal.of(model.fitted), protected=[second]).fit(
        model.fitted.left_out, model.classes
    )
    decision = replace(decision, least_confidences=np.ceil(decision.least_confidences))
    [answer] = replace(model, fitted=replace(model.fitted, decision=decision)).predict([BOTH])
    assert (answer.labels, answer.sure) == ([first], False)


def test_a_teacher_is_asked_for_every_label(fitted):
    def teacher(prompt):
        offered = json.loads(prompt.rpartition("Input:\n")[2])["intents"]
        assert "every intent that applies" in prompt
        return json.dumps(
            {"answers": [{"id": 0, "intents": [each["name"] for each in offered[:3]]}]}
        )

    [answer] = SecondOpinion(fitted.model_, teacher).predict([f"it is not that {BOTH}"])
    assert (answer.reason, len(answer.labels), answer.label) == ("teacher", 3, answer.labels[0])


@pytest.mark.parametrize("as_table", [False, True])
def test_an_indicator_matrix_gives_indicator_matrices(fitted, as_table):
    binarizer = MultiLabelBinarizer()
    matrix = binarizer.fit_transform(row.classes for row in TRAIN)
    y = pd.DataFrame(matrix, columns=binarizer.classes_) if as_table else matrix
    classifier = OpenSetClassifier(cache_dir=fitted.cache_dir).fit(texts_of(TRAIN), y)
    texts, truth = texts_of(TEST), binarizer.transform(row.classes for row in TEST)

    answers, chances = (
        pickle.loads(pickle.dumps(classifier)).predict(texts),
        classifier.predict_proba(texts),
    )
    assert f1_score(truth, answers, average="micro") > 0.7
    assert np.array_equal(answers, chances > 0.5)
    assert np.array_equal(answers, classifier.decision_function(texts) > 0)
    assert chances.mean() == pytest.approx(truth.mean(), abs=0.03)
    assert list(classifier.classes_) == list(
        binarizer.classes_ if as_table else range(matrix.shape[1])
    )


def test_lists_of_one_label_give_the_model_of_plain_labels(fitted):
    rows = SPLITS.train[::2] + SPLITS.validation
    plain, listed = (
        OpenSetClassifier(cache_dir=fitted.cache_dir)
        .fit(texts_of(rows), y)
        .model_.predict(texts_of(TEST))
        for y in ([row.label or "oos" for row in rows], [list(row.classes) for row in rows])
    )
    assert plain == listed
    assert all(each.labels == [each.label] * (not each.out_of_scope) for each in plain)


@pytest.mark.parametrize(("method", "params"), [("knn", {}), ("fusion", {"detector": "openmax"})])
def test_a_method_that_cannot_learn_them_says_so(method, params):
    with pytest.raises(InputError, match=r"cannot learn rows with several labels.*fusion"):
        OpenSetClassifier(method, method_params=params).fit(
            texts_of(TRAIN), [r.classes for r in TRAIN]
        )


def test_rows_that_all_have_two_labels_and_none_out_of_scope_are_learnt(fitted):
    rows = [row for row in with_pairs(SPLITS.train + SPLITS.validation, 140) if row.classes[1:]]
    classifier = OpenSetClassifier(cache_dir=fitted.cache_dir)
    classifier.fit(texts_of(rows), [row.classes for row in rows])
    both, none = classifier.predict([BOTH, "a recipe for lentil soup"])
    assert (sorted(both), none) == (["pricing", "unlock_problem"], [])


@pytest.mark.slow
def test_an_encoder_is_tuned_on_them(fitted):
    classifier = OpenSetClassifier("fine-tune", cache_dir=fitted.cache_dir)
    classifier.fit(texts_of(TRAIN), [row.classes for row in TRAIN])
    assert classifier.score(texts_of(TEST), [row.classes for row in TEST]) > 0.6
