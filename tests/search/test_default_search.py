"""The default search: its embedders, encodings and ensemble, and the model that it ships."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oos_trainers
from oos_search.cli.summary import show_result
from oos_search.process.progress import Progress
from oos_search.ray_backend.workers import Workers
from oos_search.search.context import SearchContext
from oos_search.search.embedders import choose_embedders
from oos_search.settings.base import Settings
from oos_search.settings.presets import PRESETS
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import labels_of, texts_of
from oos_trainers.core.text import digests
from oos_trainers.features.defaults import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from oos_trainers.methods.fusion import ENCODINGS
from tests.samples import EXAMPLE, ROOT, SPLITS, write_csv

CASES = ROOT / "tests" / "cases" / "answers"


@pytest.fixture(scope="module")
def default(launch):
    return launch(name="default", trials=8)


def test_every_encoding_is_tried_and_the_logged_ones_are_those_that_ship(
    default, children, client, tmp_path
):
    tried = {run.data.params["encoding"] for run in children(default.run_id)[1:]}
    assert tried == {*ENCODINGS, "ces"}
    members = oos_trainers.load(default.model.path).fitted.classifier.detector.members
    assert len(members) == len(default.ensemble) >= 3
    for member, trial in zip(members, default.ensemble, strict=True):
        path = client.download_artifacts(trial.run_id, "encoding.json", tmp_path)
        assert np.array_equal(json.loads(Path(path).read_bytes())["codes"], member.codes)


@pytest.mark.parametrize("members", [1, 3])
def test_the_baselines_loss_of_another_kind_is_not_printed(members, default, capsys):
    result = default.model_copy(update={"ensemble": default.ensemble[:members]})
    show_result(result, {}, as_json=False)
    assert re.search(r"\(baseline\) +one-hot +- ", capsys.readouterr().out)


def test_the_shipped_model_has_learnt_every_row_and_the_figures_are_from_before(
    default, launch, cli
):
    rows = pd.read_csv(EXAMPLE)
    model = oos_trainers.load(default.model.path)
    assert [p.label or "oos" for p in model.predict(rows.text)] == rows.label.tolist()
    assert np.isnan(
        model.score_unseen(texts_of(SPLITS.test), labels_of(SPLITS.test)).oos_score
    ).all()

    measured = launch(name="default", trials=8, no_refit=True)
    assert (default.refit.rows, measured.refit) == (len(SPLITS.test), None)
    assert measured.test == default.test
    assert measured.threshold == default.refit.measured_threshold
    learnt = oos_trainers.load(measured.model.path).fitted.learnt_from
    assert not np.isin(digests(texts_of(SPLITS.test)), learnt).any()
    assert "before its last fit" in cli("status", default.search)
    assert "ms for a text" in cli("status", default.search)


@pytest.mark.parametrize("case", ["emoji", "negation", "run-together"])
def test_answers_survive_real_typing(case, launch, default):
    data, probes = CASES / case / "train.csv", pd.read_csv(CASES / case / "probe.csv")
    result = launch(data, name=case) if data.exists() else default
    answers = [p.label or "oos" for p in oos_trainers.load(result.model.path).predict(probes.text)]
    is_right, is_oos = probes.label == answers, probes.label == "oos"
    assert is_right[~is_oos].mean() >= 0.85
    assert is_right[is_oos].all()


def choose(workspace, name, splits, **options):
    settings = SearchSettings(data=EXAMPLE, **options)
    folder, progress = Workspace(workspace).new_search(name), Progress(quiet=True)
    context = SearchContext(settings, folder, progress, Workers())
    return choose_embedders(settings, splits, context)[1], progress.warnings


def test_an_embedder_joins_only_if_it_helps_loads_and_fits_the_time(
    workspace, embedder, tmp_path, monkeypatch
):
    embedder.save(copy := tmp_path / "copy")
    candidates = DEFAULT_EMBEDDER, "./missing/embedder", str(copy)
    preset = replace(PRESETS["best"], english_embedders=candidates, embedder_gain=0.03)
    monkeypatch.setitem(PRESETS, "best", preset)
    choice, [warning] = choose(workspace, "no-gain", SPLITS, preset="best")
    assert (choice.chosen, list(choice.losses)) == (candidates[:1], [*candidates[::2]])
    assert "goes on without it" in warning
    assert len(choose(workspace, "no-time", SPLITS, preset="best", time_budget=1e-3)[0].losses) == 1

    monkeypatch.setitem(PRESETS, "best", replace(PRESETS["best"], embedder_gain=-0.01))
    assert choose(workspace, "any-gain", SPLITS, preset="best")[0].chosen == candidates[::2]
    assert choose(workspace, "no-gain", SPLITS, preset="best")[0] == choice


def test_texts_in_another_script_get_a_multilingual_embedder_or_the_one_at_hand(
    workspace, tmp_path, monkeypatch
):
    rows = [(f"{text} {n}", text) for text in ("привет", "спасибо") for n in range(20)]
    splits = Settings(data=write_csv(tmp_path / "rows.csv", rows)).input_files().splits()
    assert not splits.is_english
    assert PRESETS["fast"].other_embedders == (MULTILINGUAL_EMBEDDER,)
    monkeypatch.setitem(PRESETS, "fast", replace(PRESETS["fast"], other_embedders=("./no/such",)))
    choice, [warning] = choose(workspace, "offline", splits, preset="fast")
    assert choice.chosen == (DEFAULT_EMBEDDER,)
    assert "./no/such" in warning
