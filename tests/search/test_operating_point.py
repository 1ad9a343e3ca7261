"""The default method in a real search, with an error rate that the user names."""

import pytest

import oos_search
import oos_trainers
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.rows import texts_of
from oos_trainers.model_selection.splits import with_calibration_rows
from tests.samples import EXAMPLE, SPLITS, write_csv, write_examples


@pytest.fixture(scope="module")
def targeted(launch):
    return launch(name="targeted", max_frr=0.1, trials=3, no_refit=True)


def test_the_default_wins_and_is_calibrated_on_rows_that_it_never_saw(targeted):
    assert (targeted.best.trial, targeted.best.method) == (1, "fusion")
    assert targeted.test.eer < targeted.baseline.test.eer
    model, point = oos_trainers.load(targeted.model.path), targeted.operating_point
    texts = texts_of(with_calibration_rows(SPLITS, TargetRate("frr", 0.1)).calibration)
    assert (point.basis, point.rows) == ("calibration", len(texts))
    assert not model.fitted.has_learnt(texts).any()
    rejected = sum(prediction.out_of_scope for prediction in model.predict(texts))
    assert rejected == int(0.1 * (len(texts) + 1)) - 1


def test_the_operating_point_moves_without_a_search(targeted, cli, client, workspace, tmp_path):
    [own] = cli("calibrate", "targeted", "--max-frr", 0.4, "--json")
    assert own["threshold"] < targeted.threshold
    assert (own["model"]["version"], own["operating_point"]["basis"]) == (2, "calibration")
    run = client.get_run(client.get_model_version("targeted", "2").run_id)
    assert (run.data.params["max_frr"], run.data.params["from_version"]) == ("0.4", "1")

    fresh = write_examples(tmp_path / "fresh.csv", SPLITS.test + SPLITS.validation)
    [new] = cli("calibrate", "targeted", fresh, "--max-far", 0.2, "--json")
    assert new["operating_point"]["rows"] == targeted.test.oos_rows
    assert oos_search.load("targeted", workspace=workspace).threshold == new["threshold"]
    assert "needs 999" in cli("calibrate", "targeted", "--max-frr", 0.001, exit_code=2)


def test_a_misspelt_label_among_calibration_rows_is_named(targeted, cli, tmp_path):
    rows = write_csv(tmp_path / "rows.csv", [(f"is ride {n} free", "Pricing") for n in range(9)])
    [result] = cli("calibrate", "models:/targeted/1", rows, "--max-far", 0.2, "--json")
    assert "count as out of scope: 'Pricing'" in result["warnings"][0]


def test_a_rate_that_the_rows_cannot_keep_is_refused_at_once(cli):
    assert "needs 999 out-of-scope rows" in cli("launch", EXAMPLE, "--max-far", 0.001, exit_code=2)
    assert " or " in cli("launch", EXAMPLE, "--max-far", 0.1, "--max-frr", 0.1, exit_code=2)
