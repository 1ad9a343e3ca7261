"""Confidence, shortlists and explanations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import oos_trainers
from oos_search.commands.export import export_model
from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.origins import Origin
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.errors import InputError
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.model.prediction import Neighbour
from oos_trainers.model.storage import save
from tests.samples import EXAMPLE, left_out_scores, tiny_model

ROWS = pd.read_csv(EXAMPLE)


@pytest.fixture(scope="module")
def model():
    return (
        OpenSetClassifier().fit([*ROWS.text[::2], "my giraffe"], [*ROWS.label[::2], "oos"]).model_
    )


def simulated(seed, count=4000):
    rng = np.random.default_rng(seed)
    labels = np.where(rng.random(count) < 0.25, OOS, rng.integers(10, size=count))
    classes = rng.normal(size=(count, 10)) + 2.5 * (labels[:, None] == np.arange(10))
    # The scale is far from normal, as a softmax's is.
    return DetectorOutput(classes, np.exp(rng.normal(size=count) + 2 * (labels == OOS))).against(
        labels
    )


@pytest.mark.parametrize("threshold", [1.5, 6])
def test_confidence_is_calibrated_at_any_threshold_and_shortlists_cover(threshold):
    confidence, fresh = fit_confidence(left_out_scores(simulated(0))), simulated(1)
    chances, labels = confidence(fresh, fresh.is_rejected(threshold)), fresh.labels
    is_right = fresh.answers(threshold)[:, 0] == labels
    for fifth in np.array_split(np.argsort(chances), 5):
        assert chances[fifth].mean() == pytest.approx(is_right[fifth].mean(), abs=0.05)
    gaps = fresh.class_scores.max(axis=1) - fresh.class_scores[np.arange(len(labels)), labels]
    assert np.mean(gaps[labels != OOS] <= confidence.shortlist_gap) == pytest.approx(
        0.95, abs=0.015
    )


def test_new_topics_lower_the_confidence_of_an_answer_and_live_rows_move_it():
    rows, fresh = simulated(0), simulated(1, count=200)

    def mean_confidence(unseen, live):
        origins = np.repeat([Origin.DATA, Origin.DRAWN], [len(rows.labels), len(live.labels)])
        confidence = fit_confidence(LeftOutScores(rows.concatenate([rows, live]), unseen, origins))
        return confidence.of_label(fresh)[fresh.oos_score < 2].mean()

    nothing, none = np.empty(0), rows[:0]
    all_out_of_scope = fresh.against(np.full(200, OOS))[:40]
    plain = mean_confidence(nothing, none)
    assert mean_confidence(rows.in_scope_scores, none) < plain - 0.03
    assert mean_confidence(nothing, all_out_of_scope) < plain / 2


def test_an_answer_has_a_confidence_a_shortlist_and_on_request_its_neighbours(model):
    texts = [ROWS.text[0], "my bike is stuck and broken", "a recipe for lentil soup"]
    learnt, doubtful, far = model.predict(texts, top_k=2, explain=True)
    assert doubtful.confidence < 0.9 < min(learnt.confidence, far.confidence)
    assert (learnt.shortlist, len(learnt.ranking)) == ([ROWS.label[0]], 2)
    assert set(doubtful.shortlist) >= {"unlock_problem", "report_damage"}
    assert learnt.nearest[0] == Neighbour(ROWS.text[0], ROWS.label[0], pytest.approx(1))
    assert far.nearest[0].label is None
    assert model.predict(texts)[0].nearest is None
    with pytest.raises(InputError, match="top_k is 0"):
        model.predict(texts, top_k=0)


def test_an_older_model_gives_null_for_what_it_cannot_know(embedder):
    [answer] = tiny_model(embedder).predict(["hello"], explain=True)
    assert (answer.confidence, answer.shortlist, answer.nearest) == (None, None, None)


def test_an_export_can_leave_the_texts_out(model, tmp_path):
    for name, with_texts in (("with", True), ("without", False)):
        export_model(model, tmp_path / name, int8=False, with_texts=with_texts)
        stored = (tmp_path / name / "fitted.safetensors").read_bytes()
        assert (ROWS.text[2].encode() in stored) == with_texts
        assert (b"giraffe" in stored) == with_texts
    assert oos_trainers.load(tmp_path / "without").predict(["hi"]) == model.predict(["hi"])


def test_int8_is_scored_again_and_owes_nothing_to_the_batch(model, tmp_path):
    result = export_model(model, tmp_path / "small", int8=True, with_texts=True)
    assert result.after.auroc != result.before.auroc
    assert result.after.auroc == pytest.approx(result.before.auroc, abs=0.02)
    assert (tmp_path / "small/embedder-0/model.onnx").stat().st_size < 30e6
    small, texts = oos_trainers.load(tmp_path / "small"), list(ROWS.text[1:40:2])
    alone = [small.predict([text])[0].oos_score for text in texts]
    assert [p.oos_score for p in small.predict(texts)] == pytest.approx(alone, abs=1e-4)


def test_another_commit_of_the_embedder_is_used_only_if_it_gives_the_same_vectors(
    model, tmp_path, monkeypatch
):
    monkeypatch.setattr("oos_trainers.core.retries.BRIEFLY", 0.1)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    rows = model.fitted.stored_rows
    for name, stored in (("same", rows), ("other", replace(rows, vectors=-rows.vectors))):
        save(replace(model, fitted=replace(model.fitted, stored_rows=stored)), tmp_path / name)
        manifest = tmp_path / name / "model.json"
        manifest.write_text(manifest.read_text().replace(model.embedders[0].revision, "0" * 40))
    assert oos_trainers.load(tmp_path / "same").predict(["hi"]) == model.predict(["hi"])
    with pytest.raises(InputError, match="needs commit 0000"):
        oos_trainers.load(tmp_path / "other")
