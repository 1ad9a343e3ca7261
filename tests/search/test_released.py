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
from tests.samples import ROOT

RELEASES = sorted(path.name.split(".")[0] for path in ROOT.glob("tests/released/*.tar.xz"))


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
    return SimpleNamespace(root=root, workspace=root / "workspace", searches=pinned["searches"])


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


def test_a_saved_model_gives_its_pinned_answers(release):
    for search in release.searches.values():
        model = oos_trainers.load(release.workspace / "models" / search["result"]["run_id"])
        assert_holds(list(map(asdict, model.predict(texts_of(search)))), search["predictions"])


def test_a_registered_model_gives_its_pinned_answers(release, monkeypatch):
    search = release.searches["default"]
    model = oos_search.load("models:/default/1", workspace=release.workspace)
    assert_holds(list(map(asdict, model.predict(texts_of(search)))), search["predictions"])

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{release.workspace / 'mlflow.db'}")
    monkeypatch.setattr("sys.path", [*sys.path])  # MLflow adds the model's code.
    answers = mlflow.pyfunc.load_model("models:/default/1").predict(
        pd.DataFrame({"text": texts_of(search)})
    )
    assert_holds(answers.to_dict("records"), search["predictions"])


def test_a_finished_search_shows_its_pinned_result(release):
    for name, search in release.searches.items():
        pinned = search["result"] | {"model": search["result"]["model"].copy()}
        del pinned["model"]["path"]
        assert_holds(run(release, "status", name), pinned)


def test_a_finished_search_can_be_reported_and_calibrated(release):
    report = run(release, "report", "default")["path"]
    assert release.searches["default"]["result"]["best"]["method"] in (ROOT / report).read_text()
    assert run(release, "calibrate", "closed", "--max-frr", "0.2")["model"]["version"] == 2


@pytest.mark.parametrize("release", ["d0bafe0"], indirect=True)
def test_a_stopped_search_is_finished_and_meets_the_old_champion(release, ray_running):
    result = run(release, "resume", "stopped")
    assert (result["state"], sum(result["trials"].values())) == ("finished", 4)
    assert result["model"]["version"] == 2
    assert "against the champion's" in result["model"]["reason"]
