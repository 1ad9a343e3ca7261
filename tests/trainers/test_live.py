"""The estimate of live error rates, on simulated scores whose true rates are known."""

import numpy as np
import pytest
from scipy.stats import norm

from oos_trainers.calibration import live
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.calibration.threshold import operating_threshold
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.origins import Origin
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.decision import Decision
from tests.samples import labelled, left_out_scores

IN_SCOPE, OUT_OF_SCOPE = norm(1, 1), norm(3, 1.3)


def estimate(seed, n_labels=50):
    """Half of the labels are of the highest scores, as a queue's chosen texts may be."""
    rng = np.random.default_rng(seed)
    is_oos = rng.random(600) < 0.4
    scores = np.where(is_oos, OUT_OF_SCOPE.rvs(600, rng), IN_SCOPE.rvs(600, rng))
    half = n_labels // 2
    rows = np.append(np.arange(half), half + np.flatnonzero(scores[half:] > 2)[:half])
    made_up, unseen = rng.normal(0, 1, 300), rng.normal(2, 1, 300)
    labels = labelled(np.where(is_oos[rows], OOS, 0), scores[rows])
    return LiveEstimate(
        labels, np.arange(len(rows)) < half, labelled([0] * 600, scores), made_up, unseen
    )


def test_the_rates_are_close_and_their_intervals_hold(monkeypatch):
    monkeypatch.setattr(live, "RESAMPLES", 60)
    errors, held, worse = [], [], []
    for seed in range(30):
        threshold = (found := estimate(seed)).threshold(Objective.EER)
        rates = found.rates(Decision(threshold, 0))
        truth = {"far": OUT_OF_SCOPE.cdf(threshold), "frr": IN_SCOPE.sf(threshold)}
        errors += [abs(getattr(rates, name) - value) for name, value in truth.items()]
        held += [
            rates.intervals[name][0] <= value <= rates.intervals[name][1]
            for name, value in truth.items()
        ]
        worse.append(max(truth.values()))
    assert np.mean(errors) < 0.06
    assert np.mean(held) >= 0.88
    assert np.mean(worse) < 0.25  # The best threshold gives 0.19, and the made-up rows' 0.5.


def test_a_named_rate_is_about_right():
    thresholds = [
        estimate(seed, n_labels=200).curve().threshold_at("frr", 0.1) for seed in range(10)
    ]
    assert IN_SCOPE.sf(thresholds).mean() == pytest.approx(0.1, abs=0.03)


def test_without_real_rows_the_threshold_is_set_on_rows_that_reword_no_other():
    rng, is_original = np.random.default_rng(0), np.arange(400) < 100
    scores = left_out_scores(
        labelled([0] * 400, rng.normal(size=400) + is_original), rng.normal(2, 1, 400)
    )
    plain, on_originals = (
        operating_threshold(scores, Objective.FAR, each) for each in (None, is_original)
    )
    assert np.mean(scores.rows.oos_score[is_original] > on_originals) == pytest.approx(
        0.1, abs=0.02
    )
    assert plain < on_originals


def test_reviewed_rows_help_to_rank_and_enter_no_rate():
    labels, at = np.array([0, OOS] * 50), np.repeat([Origin.DATA, Origin.CHOSEN], [60, 40])
    right = (labels == OOS) * 1.0
    good, bad = (
        LeftOutScores(labelled(labels, np.append(right[:60], sign * right[60:])), np.ones(30), at)
        for sign in (1, -1)
    )
    assert good.loss(Objective.EER) < bad.loss(Objective.EER)
    assert good.measured.rates(0.5) == bad.measured.rates(0.5)
