import pkgutil
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import oos_trainers
from oos_trainers import InputError
from oos_trainers.core.component import _CLASS_OF_KIND
from oos_trainers.core.kinds import MODULE_OF_KIND
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import clean
from oos_trainers.features.embedding import embed, open_embedder
from oos_trainers.model.storage import save
from oos_trainers.model.stored_rows import StoredRows
from tests.samples import TINY_TEXTS, tiny_model


@pytest.fixture
def saved(embedder, tmp_path):
    save(tiny_model(embedder), tmp_path)
    return tmp_path


def test_a_rejected_text_keeps_its_ranking(saved):
    known, unknown = oos_trainers.load(saved).predict(["my bike is broken", "a recipe for soup"])
    assert (known.label, known.out_of_scope) == ("007", False)
    assert (unknown.label, unknown.out_of_scope) == (None, True)
    assert {ranked.label for ranked in unknown.ranking} == {"greet", "007"}
    assert unknown.ranking[0].score >= unknown.ranking[1].score


def test_a_model_outlives_its_embedders_folder(embedder, tmp_path):
    embedder.save(tmp_path / "mine")
    model = tiny_model(open_embedder(str(tmp_path / "mine")), embedder)
    save(model, tmp_path / "model")
    shutil.rmtree(tmp_path / "mine")
    assert oos_trainers.load(tmp_path / "model").predict(TINY_TEXTS) == model.predict(TINY_TEXTS)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", '{"format": 99}', "format 99"),
        ("model.json", "{", "damaged"),
        ("fitted.safetensors", "cut short", "damaged"),
    ],
)
def test_an_unusable_folder_is_refused_by_name(saved, file, content, message):
    (saved / file).write_text(content)
    with pytest.raises(InputError, match=message) as refusal:
        oos_trainers.load(saved)
    assert str(saved) in str(refusal.value)


def test_unseen_scores_owe_nothing_to_having_seen_the_text(embedder):
    model = tiny_model(embedder)
    trained, validated, new = model.score_unseen(["Hello  there", "hi", "x"], [None] * 3).oos_score
    assert np.isnan(trained)
    assert validated == 1
    assert new == pytest.approx(model.predict(["x"])[0].oos_score, abs=1e-5)


def test_one_string_is_not_taken_for_a_list_of_letters(embedder):
    with pytest.raises(TypeError, match="list of texts"):
        tiny_model(embedder).predict("hello")


def test_every_kind_of_component_is_listed_with_its_module():
    for module in pkgutil.walk_packages(oos_trainers.__path__, "oos_trainers."):
        import_module(module.name)
    defined = {kind: cls.__module__ for kind, cls in _CLASS_OF_KIND.items()}
    assert defined == {kind: f"oos_trainers.{name}" for kind, name in MODULE_OF_KIND.items()}


def test_loading_and_predicting_import_no_training_code(saved):
    script = (
        "import sys, oos_trainers as t; t.load(sys.argv[1]).predict(['hi']); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script, saved], text=True).split()
    folders = {name.split(".")[1] for name in imported if name.startswith("oos_trainers.")}
    assert folders == {
        "errors",
        "core",
        "metrics",
        "features",
        "heads",
        "detectors",
        "reading",
        "model",
    }
    assert "oos_trainers.heads.cnn" not in imported


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pd.DataFrame({"text": ["hello"]}), "Give one column"),
        (np.array([["hello"]]), "Give one column"),
        ({"text": ["hello"]}, "Give one column"),
        (["hello", None], "position 1 is None"),
        (pd.Series(["hello", None]), "position 1 is nan"),
    ],
)
def test_what_is_no_list_of_texts_is_refused_by_name(embedder, texts, message):
    with pytest.raises(InputError, match=message):
        tiny_model(embedder).predict(texts)


def test_offline_a_model_takes_another_commit_of_its_embedder_only_if_the_vectors_agree(
    embedder, tmp_path, monkeypatch
):
    def open_the_latest_alone(name, revision=None):
        if revision:
            raise InputError("It is not in the cache.")
        return embedder

    monkeypatch.setattr("oos_trainers.model.storage.open_embedder", open_the_latest_alone)
    rows = StoredRows.of(Rows(embed(TINY_TEXTS, [embedder], clean), np.array([0, 0, 1, 1])))
    for name, vectors in (("same", rows.vectors), ("changed", rows.vectors[::-1].copy())):
        fitted = replace(tiny_model(embedder).fitted, stored_rows=replace(rows, vectors=vectors))
        save(oos_trainers.Model((embedder,), fitted), tmp_path / name)
    assert oos_trainers.load(tmp_path / "same").predict(["hello there"])[0].label == "greet"
    with pytest.raises(InputError, match=f"needs commit {embedder.revision}"):
        oos_trainers.load(tmp_path / "changed")
