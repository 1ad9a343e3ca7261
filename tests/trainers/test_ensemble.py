from unittest.mock import patch

import numpy as np
import pytest

from oos_trainers.core.component import read_component, write_component
from oos_trainers.core.label_sets import OOS
from oos_trainers.features.views import Views
from oos_trainers.methods.closed_form import Knn
from oos_trainers.methods.fusion import Fusion
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.migrations import migrated
from oos_trainers.model_selection import ensemble
from oos_trainers.model_selection.ensemble import pick_members, refit, scale_of
from oos_trainers.model_selection.trial import run_trial
from tests.samples import clusters, labelled, left_out_scores, toy_problem

PROBLEM = toy_problem(spread=0.3)
NEW = clusters([0, 1, OOS], 2).inputs


@pytest.fixture(scope="module")
def mixed():
    methods = Fusion(), Knn(), Fusion(sharpness=2, encoding="one-hot", detector="openmax")
    trials = [run_trial(method, PROBLEM, seed=0) for method in methods]
    return refit([t.recipe for t in trials], [scale_of(t.scores) for t in trials], PROBLEM)


def test_it_gives_the_mean_of_any_methods_standardised_scores(mixed):
    pairs = zip(mixed.classifier.members, mixed.classifier.scales, strict=True)
    alone = [(member(NEW).oos - scale.centre) / scale.spread for member, scale in pairs]
    assert mixed.classifier(NEW).oos == pytest.approx(np.mean(alone, axis=0), abs=1e-5)
    assert mixed.scores.validation.in_scope_scores.mean() == pytest.approx(0, abs=1e-5)


def test_stored_members_still_compare_a_text_with_their_rows_once(mixed, tmp_path):
    write_component(mixed.classifier, tmp_path / "ensemble")
    stored = read_component(tmp_path / "ensemble", Ensemble, migrated)
    with patch.object(Views, "similarities", autospec=True, side_effect=Views.similarities) as spy:
        scores = stored(NEW)
    assert spy.call_count == 1
    assert np.array_equal(scores.oos, mixed.classifier(NEW).oos)
    assert [r.params for r in stored.recipes] == [r.params for r in mixed.classifier.recipes]


def scores_with_gap(gap, seed):
    labels, rng = np.array([0, OOS] * 150), np.random.default_rng(seed)
    validation = labelled(labels, rng.normal(size=300) + gap * (labels == OOS))
    return left_out_scores(validation, rng.normal(size=150) + gap)


def test_a_trial_joins_the_portfolio_only_if_it_helps():
    trials = {number: scores_with_gap(gap, number) for number, gap in ((1, 1), (2, 3), (3, -3))}
    assert pick_members(trials, [1], PROBLEM) == [2, 1]


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_a_better_trial_ships_though_the_portfolio_fills_the_ensemble(limit, monkeypatch):
    monkeypatch.setattr(ensemble, "MAX_ROWS_IN_ALL", limit * len(PROBLEM.all_rows))
    trials = {number: scores_with_gap(3 if number == 9 else 1, number) for number in (1, 2, 3, 9)}
    members = pick_members(trials, [1, 2, 3], PROBLEM)
    assert (members[0], len(members)) == (9, limit)
