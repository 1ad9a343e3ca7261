from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.encodings.codes import class_mean_codes, random_codes_for
from oos_trainers.features.ngrams import Ngrams
from oos_trainers.methods.fusion import ENCODINGS, Fusion
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.trial import trial_steps
from oos_trainers.training import experts, learnt_rows
from oos_trainers.training.blended_ridge import fit_blended_ridge
from oos_trainers.training.candidate import LeftOutFits
from oos_trainers.training.problem import Problem
from tests.samples import clusters, toy_problem


def distinct(rows, name):
    texts = [f"{text} {name}{n}" for n, text in enumerate(rows.inputs.texts)]
    return Rows(Inputs(texts, rows.inputs.vectors, texts), rows.labels)


TRAIN = distinct(clusters(list(range(8)) * 20, 0, spread=0.25), "t")
VALIDATION = distinct(clusters([*range(8), OOS, OOS] * 4, 1, spread=0.25), "v")


PROBLEM = Problem(tuple("abcdefgh"), TRAIN, VALIDATION, Objective.EER)


def fit(validation=VALIDATION, train=TRAIN, ngram_share=0):
    problem = replace(PROBLEM, train=train, validation=validation)
    return fit_blended_ridge(
        problem, shares=(1 - ngram_share, ngram_share, 0, 0), gamma=1, ridge=0.2
    )


def shrink_experts(monkeypatch):
    for name, value in (
        ("MAX_ROWS_UNCUT", 140),
        ("MAX_ROWS", 140),
        ("MAX_OWN_ROWS", 50),
        ("SAMPLED_ROWS", 30),
    ):
        monkeypatch.setattr(experts, name, value)


def test_the_head_is_kernel_ridge_regression_with_out_of_scope_last():
    rows, new = TRAIN + VALIDATION, clusters([0, 1, OOS], 2).inputs
    reference = KernelRidge(alpha=0.2, kernel="rbf", gamma=1)
    reference.fit(rows.inputs.vectors, np.eye(9)[rows.labels])
    assert fit().head(new).outputs == pytest.approx(reference.predict(new.vectors), abs=1e-4)


@pytest.mark.parametrize("row", [0, 9, 25])
@pytest.mark.parametrize("twin_label", [None, 3])
def test_a_validation_row_is_scored_as_by_a_refit_without_it_or_its_twins(row, twin_label):
    own = VALIDATION[row : row + 1]
    texts = [f"{own.inputs.texts[0]}?!"]
    twin = Rows(Inputs(texts, own.inputs.vectors, texts), np.array([twin_label or own.labels[0]]))
    left_out = fit(VALIDATION + own, TRAIN + twin).validation
    expected = fit(VALIDATION[np.arange(len(VALIDATION)) != row]).head(own.inputs)
    for place in (row, -1):
        assert left_out.outputs[place] == pytest.approx(expected.outputs[0], abs=1e-4)
        assert left_out.hidden[place] == pytest.approx(expected.hidden[0], abs=1e-5)


@pytest.mark.parametrize("cap", [2048, 21])
def test_an_unseen_class_is_scored_as_by_a_refit_without_its_fold(cap, monkeypatch):
    monkeypatch.setattr(learnt_rows, "MAX_OWN_ROWS", cap)
    whole, rows = fit(), learnt_rows.LearntRows(PROBLEM).rows
    rest, in_scope = rows[~np.isin(rows.labels, [3, 7])], VALIDATION[~VALIDATION.is_oos]
    unseen = in_scope[in_scope.labels == 7].inputs.vectors
    reference = KernelRidge(alpha=0.2, kernel="rbf", gamma=1)
    reference.fit(rest.inputs.vectors, np.eye(9)[rest.labels])
    found = whole.unseen[in_scope.labels == 7]
    assert found.outputs == pytest.approx(reference.predict(unseen), abs=1e-4)
    nearest = (unseen @ rest[~rest.is_oos].inputs.vectors.T).max(axis=1)
    assert found.hidden[:, 0] == pytest.approx(nearest, abs=1e-5)


@pytest.mark.parametrize("has_experts", [False, True])
def test_any_text_is_scored_without_a_row_or_a_class_as_the_rows_are(has_experts, monkeypatch):
    if has_experts:
        shrink_experts(monkeypatch)
    [candidate] = Fusion().candidates(replace(PROBLEM), seed=0)
    stored, scored_anew = candidate.scores, LeftOutFits.scores(candidate.left_out)
    assert scored_anew.rows.oos_score == pytest.approx(stored.rows.oos_score, abs=1e-3)
    assert scored_anew.unseen == pytest.approx(stored.unseen, abs=1e-3)


def test_a_part_of_a_row_is_scored_as_by_a_refit_without_that_row():
    method, part = Fusion(spelling_share=0, word_share=0), clusters([0], 7).inputs
    [candidate] = method.candidates(PROBLEM, seed=0)
    [refitted] = method.candidates(replace(PROBLEM, validation=VALIDATION[1:]), seed=0)
    found = candidate.left_out.without_rows(0, part, np.array([0])).classes
    assert found == pytest.approx(refitted.classifier(part).classes, abs=5e-3)
    assert found != pytest.approx(candidate.classifier(part).classes, abs=5e-3)


def test_experts_come_close_to_the_whole_system(monkeypatch):
    whole = fit(ngram_share=0.4).validation
    shrink_experts(monkeypatch)
    assert len(list(experts.experts(TRAIN + VALIDATION, np.random.default_rng(0)))) == 5
    pieced = fit(ngram_share=0.4).validation
    assert 0 < np.abs(pieced.outputs - whole.outputs).mean() < 0.02


def test_class_mean_codes_share_no_direction_where_experts_outputs_need_not_sum_to_one(monkeypatch):
    def shared_length():
        return np.linalg.norm(next(Fusion().fit(replace(PROBLEM), 0)).codes.mean(axis=0))

    assert shared_length() > 0.5
    shrink_experts(monkeypatch)
    assert shared_length() < 0.05


def test_trials_that_differ_only_in_their_encoding_or_detector_share_a_head():
    methods = Fusion(), Fusion(encoding="one-hot"), Fusion(detector="openmax"), Fusion(smoothing=1)
    default, other_codes, openmax, smoother = (
        next(method.candidates(PROBLEM, seed=0)).classifier.head for method in methods
    )
    assert default is other_codes is openmax is not smoother


def test_a_class_past_the_cap_is_sampled(monkeypatch):
    monkeypatch.setattr(learnt_rows, "MAX_OWN_ROWS", 10)
    capped = fit()
    assert len(capped.head.is_oos) == 8 * 10 + 8
    assert np.mean(capped.validation.outputs.argmax(axis=1) == VALIDATION.labels % 9) > 0.8


def test_class_mean_codes_have_the_cosines_of_the_means_in_the_kernels_space():
    rows = (TRAIN + VALIDATION)[~(TRAIN + VALIDATION).is_oos]
    membership = np.eye(8)[rows.labels]
    products = membership.T @ rbf_kernel(rows.inputs.vectors, gamma=1) @ membership
    lengths = np.sqrt(products.diagonal())
    codes = class_mean_codes(fit().class_cosines)
    assert codes @ codes.T == pytest.approx(products / np.outer(lengths, lengths), abs=1e-4)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "ces"])
def test_each_encoding_decides_the_scores_and_survives_a_refit(encoding):
    method = Fusion(encoding=encoding)
    *_, (trial, candidate) = trial_steps(method, PROBLEM, seed=0)
    codes = candidate.classifier.codes
    assert np.array_equal(candidate.classifier.detector.codes, codes)
    [other] = Fusion(encoding="random", code_seed=1).candidates(PROBLEM, seed=0)
    assert not np.allclose(trial.scores.validation.oos_score, other.scores.validation.oos_score)
    more = PROBLEM.with_training_rows(distinct(clusters(list(range(8)), 5), "m"))
    assert np.array_equal(method.refit(more, trial.recipe).classifier.codes, codes)


def test_a_refit_of_ces_is_scored_by_codes_that_its_rows_did_not_move():
    method, noisy = Fusion(encoding="ces", ces_anchor=0.01, spelling_share=0), toy_problem(0.5)
    *_, (trial, _) = trial_steps(method, noisy, seed=0)
    in_sample = replace(trial.recipe, kept=trial.recipe.kept[:1])
    flattered, honest = (
        method.refit(noisy, recipe).scores.loss(Objective.EER)
        for recipe in (in_sample, trial.recipe)
    )
    assert flattered < honest == pytest.approx(trial.scores.loss(Objective.EER))


def test_openmax_on_the_ridge_head_rejects_and_its_tail_size_matters():
    short, long = (
        next(Fusion(detector="openmax", tail_size=size).candidates(PROBLEM, 0)).scores.validation
        for size in (5, 20)
    )
    assert min(short.curve.auroc(), long.curve.auroc()) > 0.7
    assert not np.allclose(short.oos_score, long.oos_score)


def test_a_random_code_is_the_same_whether_or_not_other_classes_are_held_out():
    known = np.array([1, 2, 6])
    smaller = random_codes_for(PROBLEM.with_known_classes(known), 10, seed=3)
    assert np.array_equal(smaller, random_codes_for(PROBLEM, 10, seed=3)[known])


def test_spelling_sees_through_a_misspelling():
    rows = ["cancel my subscription", "where is my parcel", "取消订单"]
    spelling = Ngrams.fit(rows)
    cosines = spelling.cosines(["Cancle SUBSCRIPTON", "parcell", "我要取消", "?"])
    assert cosines[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert not cosines[3].any()
    assert spelling.cosines_between(np.arange(3), np.arange(3)) == pytest.approx(
        spelling.cosines(rows)
    )
    assert spelling.cosines(rows).diagonal() == pytest.approx(1)


def test_out_of_scope_training_rows_push_their_like_out():
    problem, lookalikes = toy_problem(), clusters([9] * 20, 3)
    negatives = Rows(lookalikes.inputs, np.full(20, OOS))[:10]
    without, taught = (
        next(Fusion().fit(each, seed=0))(lookalikes[10:].inputs).oos
        for each in (problem, replace(problem, negatives=negatives))
    )
    assert (taught > without + 0.5).all()
