"""Data with no out-of-scope row, and classes that arrive later."""

import json

import pytest

import oos_search
from oos_search.data.reading import Reader
from tests.samples import EXAMPLE, write_csv

EXAMPLES = Reader().read(str(EXAMPLE)).examples
NEW = [(example.text, example.label) for example in EXAMPLES if example.label == "lost_item"]
OLD = [(e.text, e.label) for e in EXAMPLES if e.label not in (None, "lost_item")]


@pytest.fixture(scope="module")
def closed(launch, tmp_path_factory):
    data = write_csv(
        tmp_path_factory.mktemp("closed") / "closed.csv", [*OLD, ("a " * 300, "pricing")]
    )
    return launch(data, method=["ncm"], trials=2)


def test_without_out_of_scope_rows_classes_stand_in_and_the_winner_knows_them_all(
    closed, workspace
):
    model = oos_search.load("models:/closed/1", workspace=workspace)
    assert len(closed.stand_in_classes) == 11
    assert len(model.classes) == 11
    assert any("stand in" in warning for warning in closed.warnings)
    assert closed.test.eer is None
    assert closed.test.frr < 0.5
    assert model.predict(["a recipe for lentil soup"])[0].out_of_scope


def test_texts_past_the_window_are_counted(closed):
    assert any(w.startswith("1 of") and "longer than" in w for w in closed.warnings)


def test_without_out_of_scope_rows_a_named_far_is_an_estimate(closed, cli):
    [moved] = cli("calibrate", "models:/closed/1", "--max-far", 0.02, "--json")
    assert moved["operating_point"]["basis"] == "stand-ins"
    assert moved["threshold"] < closed.threshold
    cli("rollback", "closed")


def test_an_added_class_is_predicted(closed, cli, workspace, tmp_path):
    [result] = cli("add-class", "closed", write_csv(tmp_path / "new.csv", NEW[8:]), "--json")
    new = oos_search.load("closed", workspace=workspace)
    assert (result["added"], result["model"]["promoted"]) == (["lost_item"], True)
    labels = [prediction.label for prediction in new.predict([text for text, _ in NEW[:8]])]
    assert labels.count("lost_item") >= 4
    assert result["after"]["frr"] == pytest.approx(result["before"]["frr"], abs=0.05)


def test_a_new_class_takes_over_its_texts_but_no_test_row(launch, cli, workspace, tmp_path):
    texts = [text for text, _ in NEW]
    data = write_csv(tmp_path / "grown.csv", [*OLD, *((text, "oos") for text in texts[1:])])
    assert launch(data, method="knn", trials=2).validation.oos_rows
    sides = {"train": NEW[1:], "val": [], "test": NEW[:1]}
    (tmp_path / "new.json").write_text(json.dumps(sides))
    [result] = cli("add-class", "grown", tmp_path / "new.json", "--json")
    assert result["after"]["oos_rows"] == 0
    assert not oos_search.load("grown", workspace=workspace).fitted.has_learnt(texts)[0]
