"""The default method in a real search, with an error rate that the user names."""

import numpy as np
import pytest

import oos_search
import oos_trainers
from oos_search.data.examples import texts_of
from oos_search.data.splits import with_calibration_rows
from oos_search.searches.picking import pick
from oos_search.trials.journal import Journal
from oos_search.trials.training import measure
from oos_search.trials.trial import Proposal, Step, TrialRecord
from oos_trainers.candidate import Candidate
from oos_trainers.methods.knn import Knn
from oos_trainers.metrics import Scored
from oos_trainers.objective import Objective
from oos_trainers.promise import Promise
from oos_trainers.rows import OOS
from oos_trainers.text import digests
from tests.samples import EXAMPLE, SPLITS, toy_problem, write_csv, write_examples


@pytest.fixture(scope="module")
def promised(launch):
    return launch(name="promised", max_frr=0.1, trials=3)


def test_the_default_wins_and_is_calibrated_on_rows_that_it_never_saw(promised):
    assert (promised.best.trial, promised.best.method) == (1, "fusion")
    assert promised.test.eer < promised.baseline.test.eer
    model, point = oos_trainers.load(promised.model.path), promised.operating_point
    texts = texts_of(with_calibration_rows(SPLITS, Promise("frr", 0.1)).calibration)
    assert (point.basis, point.rows) == ("calibration", len(texts))
    assert not {*model.fitted.trained_on, *model.fitted.validated_on} & set(digests(texts))
    rejected = sum(prediction.out_of_scope for prediction in model.predict(texts))
    assert rejected == int(0.1 * (len(texts) + 1)) - 1


def test_the_operating_point_moves_without_a_search(promised, cli, workspace, tmp_path):
    [own] = cli("calibrate", "promised", "--max-frr", 0.4, "--json")
    assert own["threshold"] < promised.threshold
    assert (own["model"]["version"], own["operating_point"]["basis"]) == (2, "calibration")

    fresh = write_examples(tmp_path / "fresh.csv", SPLITS.test + SPLITS.validation)
    [new] = cli("calibrate", "promised", fresh, "--max-far", 0.2, "--json")
    assert new["operating_point"]["rows"] == promised.test.oos_rows
    assert oos_search.load("promised", workspace=workspace).threshold == new["threshold"]
    assert "needs 999" in cli("calibrate", "promised", "--max-frr", 0.001, exit_code=2)


def test_a_misspelt_label_among_calibration_rows_is_named(promised, cli, tmp_path):
    rows = write_csv(tmp_path / "rows.csv", [(f"is ride {n} free", "Pricing") for n in range(9)])
    [result] = cli("calibrate", "models:/promised/1", rows, "--max-far", 0.2, "--json")
    assert "count as out of scope: 'Pricing'" in result["warnings"][0]


def test_a_rate_that_the_rows_cannot_keep_is_refused_at_once(cli):
    assert "needs 999 out-of-scope rows" in cli("launch", EXAMPLE, "--max-far", 0.001, exit_code=2)
    assert " or " in cli("launch", EXAMPLE, "--max-far", 0.1, "--max-frr", 0.1, exit_code=2)


@pytest.mark.parametrize(("gap", "stand_ins", "winner"), [(2.5, 0, 1), (3.3, 0, 2), (3.3, 1, 1)])
def test_the_default_is_left_only_on_evidence(gap, stand_ins, winner, tmp_path):
    journal, labels = Journal(tmp_path), np.array([0, OOS] * 150)
    [classifier] = Knn().fit(toy_problem(), seed=0)
    for number, apart in ((1, 2.0), (2, gap)):
        scores = np.random.default_rng(number).normal(size=300) + apart * (labels == OOS)
        candidate = Candidate(classifier, Scored(labels, np.zeros(300, int), scores))
        step = Step(measure(candidate, Objective.EER, None), tuple("abcd"), np.eye(4), candidate)
        proposal = Proposal(number, "fusion", {}, 0, is_default=number == 1)
        journal.add(TrialRecord(proposal, "completed", [step.metrics], 0, 0), [step])
    ranked = journal.ranked(["fusion"])
    assert ranked[0].proposal.number == 2
    assert pick(ranked, journal, Objective.EER, stand_ins)[0].proposal.number == winner
