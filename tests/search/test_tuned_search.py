"""A search that tunes the encoder, and all that can be done with the model that it ships."""

import shutil
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import oos_search
from oos_search.settings.presets import PRESETS
from oos_search.workspace.layout import Workspace
from oos_trainers import load
from oos_trainers.core.rows import labels_of, texts_of
from oos_trainers.heads.tuned import Tuned
from tests.samples import SPLITS, write_csv, write_examples

TEXTS = ["my bike will not unlock", "a recipe for lentil soup"]
ANSWER_WITHOUT_TORCH = """
import sys, oos_trainers
print(oos_trainers.load(sys.argv[1]).predict(sys.argv[2:])[0].oos_score)
assert not {"torch", "onnx", "huggingface_hub"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def search(launch, tmp_path_factory):
    """So few rows cannot show a gain, so the finalist with one tuned encoder is made to ship."""
    folder, kept = tmp_path_factory.mktemp("tuned"), (*SPLITS.classes[:5], None)
    train, validation = (
        [row for row in rows if row.label in kept] for rows in (SPLITS.train, SPLITS.validation)
    )
    data = write_examples(folder / "tuned.csv", train[::4])
    validation = write_examples(folder / "validation.csv", validation)

    def search(**options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(PRESETS, "fast", replace(PRESETS["fast"], targets=2))
            patch.setattr("oos_search.search.winner.cheapest_of_the_best", lambda each, _: each[1])
            return launch(data, validation=validation, **{"id": "tuned", **options})

    return search


@pytest.fixture(scope="module")
def tuned(search):
    return search()


def tuned_head(folder):
    heads = (member.head for member in load(folder).fitted.ensemble.members)
    [head] = (head for head in heads if isinstance(head, Tuned))
    return head


def test_the_encoder_has_moved_and_the_model_stays_small(tuned, embedder):
    head = tuned_head(tuned.model.path)
    moved, unmoved = (head.encoder(TEXTS, each) for each in (head.adapter, 0 * head.adapter))
    assert unmoved == pytest.approx(embedder(TEXTS), abs=1e-4)
    assert np.abs(moved - unmoved).max() > 1e-2
    assert sum(path.stat().st_size for path in tuned.model.path.iterdir()) < 20e6  # MiniLM is 90e6.
    assert load(tuned.model.path).predict(TEXTS)[1].out_of_scope


def test_the_report_compares_the_targets_and_the_costs(tuned, workspace, client):
    assert [each.choice for each in tuned.tuning_targets] == list(tuned.screened_targets)[:2]
    assert [(f.tuned_encoders, f.ships) for f in tuned.finalists] == [(0, 0), (1, 1), (2, 0)]
    assert tuned.finalists[1].milliseconds == tuned.milliseconds_per_text
    page = Workspace(workspace).find("tuned").report.read_text()
    assert 'id="targets"' in page and "what ships" in page
    for target in tuned.tuning_targets:
        assert client.get_run(target.run_id).data.tags["encoding"] == target.choice
        assert len(client.get_metric_history(target.run_id, "curve/loss")) == 5


def test_its_stored_scores_are_not_those_of_the_encoder_that_learnt_the_rows(tuned):
    model = load(tuned.model.path)
    rows = [row for row in SPLITS.validation if row.label in model.classes]
    left_out = model.score_unseen(texts_of(rows), labels_of(rows)).oos_score
    assert np.mean(left_out > model.score(texts_of(rows), labels_of(rows)).oos_score) > 0.8


@pytest.mark.parametrize("flags", [[], pytest.param(["--int8"], marks=pytest.mark.slow)])
def test_an_export_answers_alike_with_no_torch(tuned, cli, tmp_path, flags):
    cli("export", tuned.model.path, tmp_path / "export", *flags)
    command = [sys.executable, "-c", ANSWER_WITHOUT_TORCH, tmp_path / "export", TEXTS[1]]
    [expected] = load(tuned.model.path).predict(TEXTS[1:])
    tolerance = 0.1 if flags else 1e-4
    assert float(subprocess.check_output(command)) == pytest.approx(expected.oos_score, tolerance)
    size = sum(path.stat().st_size for path in (tmp_path / "export").rglob("*"))
    assert size < (45e6 if flags else 110e6)  # It holds MiniLM once.


def test_a_class_is_added_without_tuning_again(tuned, cli, workspace, tmp_path):
    things = "helmet", "basket", "lamp", "bell", "raincoat", "child seat", "pump", "map"
    rows = [(f"do you sell a {thing} in the shop?", "shop") for thing in things]
    [added] = cli("add-class", "tuned", write_csv(tmp_path / "new.csv", rows), "--json")
    before, after = map(tuned_head, (tuned.model.path, added["model"]["path"]))
    assert np.array_equal(before.adapter, after.adapter)
    model = oos_search.load(f"models:/tuned/{added['model']['version']}", workspace=workspace)
    assert model.predict(["do you sell gloves in the shop?"])[0].label == "shop"


@pytest.mark.slow
def test_a_resumed_search_keeps_its_adapters_and_learns_reviewed_rows(
    search, tuned, workspace, tmp_path, monkeypatch
):
    queue = [("it says unlocked but the bike is stuck", SPLITS.classes[0]), ("sing a song", "oos")]
    options = {"id": "interrupted", "reviewed": write_csv(tmp_path / "queue.csv", queue)}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("oos_search.search.flow.FinalFit", Mock(side_effect=KeyboardInterrupt))
        search(**options)
    trials = Workspace(workspace).find("interrupted").trials
    written = {path: path.stat().st_mtime_ns for path in trials.glob("*.json")}
    monkeypatch.setattr("oos_search.search.last_fits.write_component", None)  # No fit is repeated.
    resumed = search(**options)
    assert written == {path: path.stat().st_mtime_ns for path in trials.glob("*.json")}
    assert tuned_head(resumed.model.path).adapter.any()
    assert resumed.model.version > tuned.model.version
    assert load(resumed.model.path).fitted.has_learnt([text for text, _ in queue]).all()


@pytest.mark.slow
def test_tuning_alone_works_on_two_classes_and_a_local_embedder_with_no_time(
    launch, embedder, tmp_path
):
    embedder.save(folder := tmp_path / "embedder")
    rows = [row for row in SPLITS.train if row.label in SPLITS.classes[:2]]
    data = write_examples(tmp_path / "two.csv", rows)
    result = launch(data, method="fine-tune", embedder=str(folder), time_budget=0.001)
    shutil.rmtree(folder)
    assert result.best.method == "fine-tune"
    assert load(result.model.path).predict(TEXTS)[1].out_of_scope
