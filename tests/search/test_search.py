"""Whole searches, on real Ray, a real MLflow store and the default embedder."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import oos_search
import oos_trainers
from oos_search.cli.summary import show_result
from oos_search.registry.versions import Registry
from oos_search.tracking.store import Store
from oos_search.tuning.controller import TUNE_SWITCHES
from oos_search.workspace.layout import Workspace
from oos_trainers.encodings.codes import random_codes
from tests.samples import EXAMPLE, SPLITS, write_examples


def test_the_first_model_is_promoted(searched, client):
    assert (searched.state, searched.best.method) == ("finished", "random-encoding")
    assert searched.model.promoted
    assert int(client.get_model_version_by_alias("bikes", "champion").version) == 1
    assert searched.test.auroc > 0.8
    assert client.get_run(searched.run_id).data.metrics["test_eer"] == searched.test.eer


def test_every_trial_is_a_run_with_figures_and_an_encoding(searched, client, children, tmp_path):
    runs = children(searched.run_id)
    assert len(runs) == sum(dict(searched.trials).values()) == 6
    assert runs[0].data.tags["kind"] == "baseline"
    for run in runs:
        names = {name.removeprefix("preview_") for name in run.data.metrics}
        assert {"far", "frr", "eer", "iser", "auroc"} <= names
        path = client.download_artifacts(run.info.run_id, "encoding.json", tmp_path)
        encoding = json.loads(Path(path).read_bytes())
        assert encoding["classes"] == list(SPLITS.classes)
        assert len(encoding["codes"]) == len(SPLITS.classes)


def test_the_screens_table_rebuilds_the_winners_encoding(searched, client, tmp_path):
    table = pd.read_csv(
        client.download_artifacts(searched.run_id, "screened_encodings.csv", tmp_path)
    )
    assert len(table) == searched.encodings_screened >= 5000
    row = table.head(64).set_index("seed").loc[searched.best.params["code_seed"]]
    path = client.download_artifacts(searched.best.run_id, "encoding.json", tmp_path)
    codes = random_codes(len(SPLITS.classes), int(row.dimensions), int(row.name))
    assert np.array_equal(json.loads(Path(path).read_bytes())["codes"], codes)


def test_evaluate_repeats_the_test_figures(searched, cli, tmp_path):
    [figures] = cli(
        "evaluate", "bikes", write_examples(tmp_path / "test.csv", SPLITS.test), "--json"
    )
    for rate in ("rows", "oos_rows", "eer", "far", "frr", "iser", "auroc", "macro_f1"):
        assert figures[rate] == pytest.approx(getattr(searched.test, rate))


def test_every_way_to_predict_agrees(searched, cli, client, workspace, monkeypatch):
    texts = ["the bike will not unlock", "a recipe for lentil soup"]
    printed = cli("predict", "models:/bikes/1", *texts, "--json")
    assert [line["label"] for line in printed] == ["unlock_problem", None]
    from_folder = oos_trainers.load(searched.model.path).predict(texts)
    assert [p.oos_score for p in from_folder] == [line["oos_score"] for line in printed]

    shutil.rmtree(searched.model.path)  # The store alone must be enough.
    assert oos_search.load("bikes", workspace=workspace).predict(texts) == from_folder

    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    served = mlflow.pyfunc.load_model("models:/bikes@champion")
    assert served.predict(pd.DataFrame({"text": texts})).to_dict("records") == printed


def test_the_summary_ends_with_the_next_command(searched, capsys):
    show_result(searched, {"workspace": "a workspace"}, as_json=False, verbose=True)
    printed = capsys.readouterr().out
    assert re.search(r"softmax \(baseline\) +one-hot +0\.\d+", printed)
    assert f"{searched.test.eer:.3f} (" in printed
    assert printed.endswith("predict bikes 'a text to try' --workspace 'a workspace'\n")


def test_markup_in_a_text_stays_text(searched, cli):
    printed = cli("predict", "bikes", "[red]:bike:\x1b[2J")
    assert "[red]:bike:" in printed
    assert "\x1b" not in printed


def test_an_argument_that_is_not_utf8_is_still_answered(searched, cli):
    assert cli("predict", "bikes", "caf\udce9", "--json")[0]["text"] == "caf?"


def test_a_search_leaves_the_callers_tune_settings_alone(searched):
    assert not TUNE_SWITCHES.keys() & os.environ.keys()


def test_an_unknown_model_gets_the_known_names(searched, cli):
    assert "bikes" in cli("predict", "trikes", "hi", exit_code=2)


def test_the_seed_fixes_the_model_and_test_rows_cannot_move_it(launch, tmp_path):
    options = {
        "data": write_examples(tmp_path / "train.csv", SPLITS.train),
        "validation": write_examples(tmp_path / "validation.csv", SPLITS.validation),
        "name": "twice",
        "trials": 13,
        "workers": 1,
    }
    first = launch(test=write_examples(tmp_path / "a.csv", SPLITS.test[::2]), **options)
    second = launch(test=write_examples(tmp_path / "b.csv", SPLITS.test[1::2]), **options)
    assert first.test != second.test
    assert first.leaderboard[0].metrics == second.leaderboard[0].metrics
    assert first.threshold == second.threshold
    weights = [(r.model.path / "fitted.safetensors").read_bytes() for r in (first, second)]
    assert weights[0] == weights[1]
    assert (second.model.version, second.model.promoted) == (2, False)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (None, [], "does not exist"),
        ("", [], "is empty"),
        ("text,topic\nhi,a\n", [], "no label column"),
        ("text,label\nhi,a\nho,a\n", [], "only one class"),
        (EXAMPLE.read_text(), ["--embedder", "./no/such/folder"], "Cannot load the embedder"),
    ],
    ids=["missing", "empty", "column", "one class", "embedder"],
)
def test_bad_input_gets_one_line_before_ray_starts(cli, tmp_path, content, flags, message):
    if content is not None:
        (tmp_path / "rows.csv").write_text(content)
    printed = cli("launch", tmp_path / "rows.csv", *flags, exit_code=2)
    assert message in printed.splitlines()[-1]
    assert "Ray" not in printed


def test_data_is_read_before_any_large_library_is_imported():
    script = "import sys, oos_search.api; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"ray", "torch", "mlflow", "optuna"} & set(imported)


QUICK_PATHS = """
import sys, oos_search, oos_trainers
model = oos_search.load("bikes", workspace=sys.argv[1])
print(model.threshold)
assert "mlflow" not in sys.modules
texts = ["hi", "hello", "hey", "bye", "so long", "see you"]
oos_trainers.OpenSetClassifier().fit(texts, list("aaabbb"))
import oos_search.tuning.actor, oos_search.lifecycle.computing
assert "torch" not in sys.modules
"""


def test_an_answer_needs_no_mlflow_and_the_default_method_no_torch(searched, workspace):
    printed = subprocess.check_output([sys.executable, "-c", QUICK_PATHS, workspace])
    registry = Registry(Store(Workspace(workspace)))
    assert float(printed) == registry.model(registry.find("bikes")).threshold
