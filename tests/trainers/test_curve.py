import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from oos_trainers.calibration.threshold import threshold_for_objective
from oos_trainers.core.label_sets import OOS
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.f1 import macro_f1
from oos_trainers.metrics.intervals import leads_over, rate_intervals
from oos_trainers.metrics.objective import Objective
from tests.samples import labelled

tied_scores = st.lists(st.integers(0, 6), min_size=1, max_size=30)


def curve_of(in_scope, out_of_scope):
    is_oos = np.arange(len(in_scope) + len(out_of_scope)) >= len(in_scope)
    scores = np.array([*in_scope, *out_of_scope], dtype=float)
    return ErrorCurve(scores, is_oos), scores, is_oos


@given(tied_scores, tied_scores)
def test_auroc_and_eer_agree_with_scikit_learn(in_scope, out_of_scope):
    curve, scores, is_oos = curve_of(in_scope, out_of_scope)
    frr, caught, _ = roc_curve(is_oos, scores, drop_intermediate=False)
    along = np.arange(len(frr))
    crossing = brentq(lambda at: np.interp(at, along, 1 - caught - frr), 0, along[-1])
    assert curve.auroc() == pytest.approx(roc_auc_score(is_oos, scores))
    assert curve.eer() == pytest.approx(np.interp(crossing, along, frr), abs=1e-9)


@given(tied_scores, tied_scores)
def test_the_far_objective_keeps_frr_within_a_tenth(in_scope, out_of_scope):
    curve, _, _ = curve_of(in_scope, out_of_scope)
    assert np.mean(np.array(in_scope) > threshold_for_objective(curve, Objective.FAR)) <= 0.1


def test_a_batch_of_curves_equals_each_alone():
    scores = np.random.default_rng(0).integers(0, 9, (5, 40)).astype(float)
    is_oos = np.arange(40) % 3 == 0
    assert ErrorCurve(scores, is_oos).eer().tolist() == [
        ErrorCurve(row, is_oos).eer() for row in scores
    ]


def test_the_threshold_lies_between_scores():
    curve, _, _ = curve_of([1, 2], [4, 5])
    assert (threshold_for_objective(curve, Objective.EER), curve.eer()) == (3, 0)


def test_rates_count_what_their_names_say():
    scored = labelled(
        np.array([0, 0, 1, 1, OOS, OOS]),
        np.array([0.1, 0.2, 0.9, 0.3, 0.4, 0.8]),
        np.array([0, 1, 0, 1, 0, 1]),
    )
    rates = scored.rates(0.5)
    assert (rates.far, rates.frr, rates.iser, rates.rows, rates.oos_rows) == (0.5, 0.25, 0.5, 6, 2)
    assert rate_intervals(rates.rates(), rates.rows, rates.oos_rows)["frr"] == pytest.approx(
        (0.0456, 0.6994), abs=1e-4
    )


def test_rates_that_need_missing_rows_are_none():
    rates = labelled(np.array([0, 1]), np.array([0.1, 0.9]), np.array([0, 1])).rates(0.5)
    assert (rates.eer, rates.far, rates.auroc, rates.frr) == (None, None, None, 0.5)


@given(st.lists(st.tuples(st.integers(OOS, 4), st.integers(OOS, 4)), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    labels, answers = np.array(pairs).T
    assert macro_f1(labels, answers) == pytest.approx(f1_score(labels, answers, average="macro"))


def test_a_lead_is_noise_only_when_it_is_small():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, OOS], 200)
    noise = rng.normal(size=400)

    def scored(gap):
        return labelled(labels, noise + gap * (labels == OOS))

    slight, clear = leads_over(scored(1.0), [scored(1.001), scored(3.0)], Objective.EER)
    assert slight.is_noise
    assert clear.size > 0.1
    assert not clear.is_noise
