"""What released versions stored still opens, and still gives the answers that it gave then."""

import json
import sys
import tarfile
from dataclasses import asdict
from types import SimpleNamespace

import mlflow
import pandas as pd
import pytest
from click.testing import CliRunner

import oos_search
import oos_trainers
from oos_search.cli import main
from oos_search.data.queues import read_queue
from oos_search.data.reading import Reader
from oos_search.data.traffic import read_traffic
from oos_search.registry.catalogue import ModelCatalogue
from oos_search.registry.versions import Registry
from oos_search.workspace.layout import Workspace
from oos_trainers.model.storage import save
from oos_trainers.model_selection.refitting import with_embedders
from tests.samples import ROOT, write_csv

RELEASES = sorted(path.name.split(".")[0] for path in ROOT.glob("tests/released/*.tar.xz"))
MENDED = ("<p>my bike will not unlock</p>", "please don't reset my password")
"""The pinned texts whose markup is now stripped, or whose refusal is no longer certain."""


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    with tarfile.open(ROOT / "tests" / "released" / f"{request.param}.tar.xz") as archive:
        archive.extractall(root, filter="data")
    pinned = json.loads((root / "answers.json").read_bytes())
    _relocate(root, pinned["root"])
    if request.param == "3fed0a2":  # It could accept "???", which d0bafe0 corrected for all models.
        for search in pinned["searches"].values():
            assert search["predictions"].pop()["text"] == "???"
    return SimpleNamespace(
        root=root,
        workspace=root / "workspace",
        searches=pinned["searches"],
        exports=pinned.get("exports"),
        versions=pinned.get("versions"),
    )


def _relocate(root, written_at):
    """The requests name files by absolute paths. The store relocates itself."""
    for path in root.glob("workspace/searches/*/order.json"):
        path.write_text(path.read_text().replace(written_at, str(root)))


def run(release, *arguments):
    arguments = [*arguments, "--json", "--workspace", str(release.workspace)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def assert_holds(found, pinned):
    """Later releases may add keys, but every pinned key keeps its value."""
    if isinstance(pinned, dict):
        for key, value in pinned.items():
            assert_holds(found[key], value)
    elif isinstance(pinned, list):
        for one, other in zip(found, pinned, strict=True):
            assert_holds(one, other)
    else:
        assert found == (pytest.approx(pinned, abs=1e-4) if isinstance(pinned, float) else pinned)


def texts_of(search):
    return [prediction["text"] for prediction in search["predictions"]]


def assert_answers(model, search):
    answers = map(asdict, model.predict(texts_of(search), explain=True))
    for found, pinned in zip(answers, search["predictions"], strict=True):
        if pinned["text"] not in MENDED:
            shortlist = {"shortlist": pinned["shortlist"][:5]} if pinned.get("shortlist") else {}
            assert_holds(found, pinned | shortlist)


def test_a_saved_model_gives_its_pinned_answers(release):
    for search in release.searches.values():
        model = oos_trainers.load(release.workspace / "models" / search["result"]["run_id"])
        assert_answers(model, search)


def test_a_model_that_is_saved_again_keeps_its_answers(release, tmp_path):
    search = release.searches["default"]
    save(oos_trainers.load(release.workspace / "models" / search["result"]["run_id"]), tmp_path)
    assert_answers(oos_trainers.load(tmp_path), search)


@pytest.mark.parametrize("release", ["3670017"], indirect=True)
def test_a_champion_keeps_its_answers_and_hands_its_rows_and_its_goal_on(release, ray_running):
    for uri, predictions in release.versions.items():
        model = oos_search.load(uri, workspace=release.workspace)
        assert_answers(model, {"predictions": predictions})
    flags = ["--name=carried", "--preset=fast", "--trials=2", f"--embedder={release.root}/embedder"]
    result = run(release, "launch", str(release.root / "open.csv"), *flags)
    point, new = result["operating_point"], oos_trainers.load(result["model"]["path"])
    assert (point["rate"], point["most"], point["is_live"]) == ("far", 0.2, True)
    assert (list(new.fitted.protected), "parking" in new.classes) == (["pricing"], True)
    assert result["live"]["rows"] > 20


@pytest.mark.parametrize("release", ["3670017"], indirect=True)
def test_a_stopped_search_goes_on_with_its_trials(release, ray_running):
    result = run(release, "resume", "stopped")
    assert (result["state"], sum(result["trials"].values())) == ("finished", 4)
    assert not (release.workspace / "searches/stopped/format-1").exists()


@pytest.mark.parametrize("release", ["136a0ad", "3670017"], indirect=True)
def test_exports_a_log_and_a_filled_queue_still_open(release):
    for folder, predictions in release.exports.items():
        model = oos_trainers.load(release.root / folder)
        assert_answers(model, {"predictions": predictions})
    texts, warnings = read_traffic(Reader(), str(release.root / "traffic.jsonl"))
    queue = str(release.root / "review" / "queue.csv")
    queued = {row.text for row in read_queue(Reader(), queue, Workspace(release.workspace)).rows}
    assert queued and queued <= set(texts) and not warnings
    assert oos_trainers.load(release.root / "export").fitted.has_learnt(list(queued)).all()


def test_a_registered_model_gives_its_pinned_answers(release, monkeypatch):
    search = release.searches["default"]
    model = oos_search.load("models:/default/1", workspace=release.workspace)
    assert_answers(model, search)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{release.workspace / 'mlflow.db'}")
    monkeypatch.setattr("sys.path", [*sys.path])  # MLflow adds the model's code.
    answers = mlflow.pyfunc.load_model("models:/default/1").predict(
        pd.DataFrame({"text": texts_of(search)})
    )
    for found, pinned in zip(answers.to_dict("records"), search["predictions"], strict=True):
        if pinned["text"] not in MENDED:
            assert_holds(found, {key: value for key, value in pinned.items() if key != "nearest"})


def test_a_finished_search_shows_its_pinned_result(release):
    for name, search in release.searches.items():
        pinned = search["result"] | {"model": search["result"]["model"].copy()}
        del pinned["model"]["path"]
        assert_holds(run(release, "status", name), pinned)


def test_a_finished_search_can_be_reported_and_calibrated(release):
    report = run(release, "report", "default")["path"]
    assert release.searches["default"]["result"]["best"]["method"] in (ROOT / report).read_text()
    assert run(release, "calibrate", "closed", "--max-frr", "0.2")["model"]["version"] == 2
    with ModelCatalogue(release.workspace).opened() as store:
        registry = Registry(store)
        assert not registry.record(registry.find("closed")).splits.has_users_texts


@pytest.mark.parametrize(
    ("release", "name"),
    [
        ("d0bafe0", "knn"),
        ("136a0ad", "closed-knn"),
        ("136a0ad", "reviewed"),
        ("3670017", "tuned"),
        ("3670017", "reviewed"),
    ],
    indirect=["release"],
)
def test_a_model_takes_a_new_class(release, name):
    rows = [(f"where can i park the bike {n}", "parking") for n in range(12)]
    result = run(release, "add-class", name, str(write_csv(release.root / "new.csv", rows)))
    assert "parking" in oos_trainers.load(result["model"]["path"]).classes
    assert result["after"]["frr"] == pytest.approx(result["before"]["frr"], abs=0.15)


@pytest.mark.parametrize("release", ["136a0ad"], indirect=True)
def test_a_migrated_ensemble_is_fitted_again_with_its_own_settings(release):
    model = oos_search.load("reviewed", workspace=release.workspace)
    again, texts = with_embedders(model, lambda same: same), texts_of(release.searches["reviewed"])
    before, after = ([p.oos_score for p in each.predict(texts[:3])] for each in (model, again))
    assert after == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize("release", ["d0bafe0", "136a0ad"], indirect=True)
def test_a_stopped_search_keeps_its_records_and_starts_afresh(release, ray_running):
    folder = release.workspace / "searches" / "stopped"
    before = {path.name: path.read_bytes() for path in folder.glob("trials/*.json")}
    result = run(release, "resume", "stopped")
    assert (result["state"], sum(result["trials"].values())) == ("finished", 4)
    assert len(before) == 4
    assert {
        path.name: path.read_bytes() for path in folder.glob("format-1/trials/*.json")
    } == before
    assert result["model"]["version"] == 2
