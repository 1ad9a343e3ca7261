"""The default search: its embedders, encodings and ensemble, and the model that it ships."""

import json
import re
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import oos_trainers
from oos_search.process.progress import Progress
from oos_search.ray_backend.workers import Workers
from oos_search.search.context import SearchContext
from oos_search.search.embedders import choose_embedders
from oos_search.settings.base import Settings
from oos_search.settings.presets import PRESETS
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import labels_of, texts_of
from oos_trainers.features.defaults import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from oos_trainers.methods.fusion import ENCODINGS
from tests.samples import EXAMPLE, ROOT, SPLITS, write_csv

CASES = ROOT / "tests" / "cases" / "answers"


@pytest.fixture(scope="module")
def default(launch):
    return launch(name="default", workers=1)


def test_the_manuals_filter_shows_every_encoding_and_openmax(default, client):
    [condition] = re.findall(
        r"`(tags.equal_settings[^`]*)`", (ROOT / "docs/searching.md").read_text()
    )
    experiment = client.get_run(default.run_id).info.experiment_id
    runs = client.search_runs([experiment], f"{condition} and tags.search = '{default.search}'")
    assert {run.data.tags["encoding"] for run in runs} == {*ENCODINGS, "ces"}
    openmax = [run for run in runs if run.data.tags["detector"] == "openmax"]
    assert len({run.data.params["tail_size"] for run in openmax}) == 3


def test_the_logged_encodings_are_those_that_ship(default, client, tmp_path):
    members = oos_trainers.load(default.model.path).fitted.ensemble.members
    assert len(members) == len(default.ensemble) >= 3
    for member, trial in zip(members, default.ensemble, strict=True):
        path = client.download_artifacts(trial.run_id, "encoding.json", tmp_path)
        assert np.array_equal(json.loads(Path(path).read_bytes())["codes"], member.codes)


def test_each_choice_is_set_beside_the_default_at_equal_settings(default):
    first, *others = default.comparisons
    assert (first.choice, first.lead, len(others)) == ("class-means codes (default)", None, 7)
    choices = {"encoding", "dimensions", "code_seed", "detector", "tail_size"}
    for other in others:
        assert {
            name for name in first.params if other.params[name] != first.params[name]
        } <= choices
        assert other.lead.size == pytest.approx(first.error - other.error)
    assert {"cannot be told apart", "worse"} <= {other.verdict for other in others}


def test_the_result_has_the_winners_openness_curve(default):
    assert [point.known_share for point in default.openness] == [1, 0.75, 0.5, 0.25]
    assert default.openness[0].eer == default.validation.eer
    assert default.openness[-1].openness == pytest.approx(1 - (6 / 16) ** 0.5)
    assert all(0 <= point.eer < 0.4 < point.macro_f1 for point in default.openness)


def test_new_topics_are_harder_than_learnt_ones_and_live_rates_are_not_known(default, cli, client):
    assert (default.live, default.new_topics.eer > default.validation.eer) == (None, True)
    assert client.get_run(default.run_id).data.metrics["new_topics_far"] == default.new_topics.far
    printed = cli("status", default.search, "--verbose")
    assert f"nobody has labelled: FAR {default.new_topics.far:.3f}" in printed
    assert "Real traffic has another mix" in printed


@pytest.mark.slow
def test_another_method_is_ranked_beside_the_default_and_leaves_it_its_ensemble(launch):
    result = launch(name="with-knn", method=["fusion", "knn"], trials=5)
    assert len(result.ensemble) >= 3
    assert [each.method for each in result.comparisons] == ["fusion", "knn"]


@pytest.mark.slow
def test_a_slow_clock_changes_neither_the_trials_nor_the_model(default, launch, monkeypatch):
    """To the search, every second now lasts a thousand. So the machine seems very busy."""
    start, clock = time.monotonic(), time.monotonic
    racing = SimpleNamespace(monotonic=lambda: 1000 * (clock() - start), time=time.time)
    for module in ("search.flow", "search.embedders", "tuning.controller", "ray_backend.tasks"):
        monkeypatch.setattr(f"oos_search.{module}.time", racing)
    busy = launch(name="default", workers=1)
    assert (busy.trials, busy.encodings_screened) == (default.trials, default.encodings_screened)
    weights = [(each.model.path / "fitted.safetensors").read_bytes() for each in (busy, default)]
    assert weights[0] == weights[1]


def test_the_shipped_model_has_learnt_every_row_and_the_figures_are_from_before(
    default, launch, cli
):
    rows = pd.read_csv(EXAMPLE)
    model = oos_trainers.load(default.model.path)
    assert [p.label or "oos" for p in model.predict(rows.text)] == rows.label.tolist()
    assert np.isnan(
        model.score_unseen(texts_of(SPLITS.test), labels_of(SPLITS.test)).oos_score
    ).all()

    measured = launch(name="default", workers=1, no_refit=True)
    assert (default.refit.rows, measured.refit) == (len(SPLITS.test), None)
    assert measured.test == default.test
    assert measured.threshold == default.refit.measured_threshold
    fitted = oos_trainers.load(measured.model.path).fitted
    assert not fitted.has_learnt(texts_of(SPLITS.test)).any()
    assert fitted.has_learnt([f"{text} !" for text in texts_of(SPLITS.train)]).all()
    assert "before its last fit" in cli("status", default.search, "--verbose")
    assert "ms for a text" in cli("status", default.search, "--verbose")


@pytest.mark.parametrize("case", ["emoji", "negation", "run-together"])
def test_answers_survive_real_typing(case, launch, default):
    data, probes = CASES / case / "train.csv", pd.read_csv(CASES / case / "probe.csv")
    result = launch(data, name=case, trials=4) if data.exists() else default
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

    monkeypatch.setitem(PRESETS, "best", replace(preset, embedder_gain=-0.01, characters=1000))
    assert choose(workspace, "much-text", SPLITS, preset="best")[0].chosen == candidates[:1]
    monkeypatch.setitem(PRESETS, "best", replace(preset, embedder_gain=-0.01))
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
