from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from oos_trainers.core.rows import OOS, Inputs, Rows
from oos_trainers.features.ngrams import CharacterNgrams
from oos_trainers.methods.fusion import Fusion
from oos_trainers.training import blended_ridge, experts
from oos_trainers.training.blended_ridge import fit_blended_ridge
from tests.samples import clusters, toy_problem


def distinct(rows, name):
    texts = [f"{text} {name}{n}" for n, text in enumerate(rows.inputs.texts)]
    return Rows(Inputs(texts, rows.inputs.vectors), rows.labels)


TRAIN = distinct(clusters(list(range(8)) * 20, 0, spread=0.25), "t")
VALIDATION = distinct(clusters([*range(8), OOS, OOS] * 4, 1, spread=0.25), "v")


def fit(validation=VALIDATION, ngram_share=0):
    return fit_blended_ridge(TRAIN, validation, ngram_share=ngram_share, gamma=1, ridge=0.2, seed=0)


def test_the_head_is_kernel_ridge_regression_with_out_of_scope_last():
    rows, new = TRAIN + VALIDATION, clusters([0, 1, OOS], 2).inputs
    reference = KernelRidge(alpha=0.2, kernel="rbf", gamma=1)
    reference.fit(rows.inputs.vectors, np.eye(9)[rows.labels])
    assert fit()[0](new).outputs == pytest.approx(reference.predict(new.vectors), abs=1e-4)


@pytest.mark.parametrize("row", [0, 9, 25])
def test_a_validation_row_is_scored_as_by_a_refit_without_it_or_its_twin(row):
    _, left_out = fit(VALIDATION + VALIDATION[row : row + 1])
    refit, _ = fit(VALIDATION[np.arange(len(VALIDATION)) != row])
    expected = refit(VALIDATION[row : row + 1].inputs)
    for twin in (row, -1):
        assert left_out.outputs[twin] == pytest.approx(expected.outputs[0], abs=1e-4)
        assert left_out.hidden[twin] == pytest.approx(expected.hidden[0], abs=1e-5)


def test_experts_come_close_to_the_whole_system(monkeypatch):
    _, whole = fit(ngram_share=0.4)
    for name, value in (("MAX_ROWS", 140), ("MAX_OWN_ROWS", 50), ("SAMPLED_ROWS", 30)):
        monkeypatch.setattr(experts, name, value)
    assert len(list(experts.experts(TRAIN + VALIDATION, np.random.default_rng(0)))) == 5
    _, pieced = fit(ngram_share=0.4)
    assert 0 < np.abs(pieced.outputs - whole.outputs).mean() < 0.02


def test_a_class_past_the_cap_is_sampled(monkeypatch):
    monkeypatch.setattr(blended_ridge, "MAX_OWN_ROWS", 10)
    head, left_out = fit()
    assert len(head.vectors) == 8 * 10 + 8
    assert np.mean(left_out.outputs.argmax(axis=1) == VALIDATION.labels % 9) > 0.8


def test_spelling_sees_through_a_misspelling():
    rows = ["cancel my subscription", "where is my parcel", "取消订单"]
    spelling = CharacterNgrams.fit(rows)
    cosines = spelling.cosines(["Cancle SUBSCRIPTON", "parcell", "我要取消", "?"])
    assert cosines[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert not cosines[3].any()
    assert spelling.cosines_among(np.arange(3)) == pytest.approx(spelling.cosines(rows))
    assert spelling.cosines(rows).diagonal() == pytest.approx(1)


def test_out_of_scope_training_rows_push_their_like_out():
    problem, lookalikes = toy_problem(), clusters([9] * 20, 3)
    negatives = Rows(lookalikes.inputs, np.full(20, OOS))[:10]
    without, taught = (
        next(Fusion().fit(each, seed=0))(lookalikes[10:].inputs).oos
        for each in (problem, replace(problem, negatives=negatives))
    )
    assert (taught > without + 0.5).all()
