import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from oos_trainers.core.tensors import device
from oos_trainers.core.text import clean
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.features.cleaning import AS_TYPED
from oos_trainers.features.converted import open_original
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import embed, locate_embedder, open_embedder
from oos_trainers.features.onnx_embedder import OnnxEmbedder

TEXTS = ["", *(f"{'my bike will not unlock ' * (n * 7 % 60)}{n}" for n in range(30)), "自転車"]


def with_a_prompt_and_fewer_dimensions():
    prompt = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    return SentenceTransformer(DEFAULT_EMBEDDER, truncate_dim=64, **prompt)


def static():
    tokenizer = SentenceTransformer(DEFAULT_EMBEDDER).tokenizer
    return SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=8)])


@pytest.mark.parametrize("make", [with_a_prompt_and_fewer_dimensions, static])
def test_the_vectors_are_the_librarys_own_in_any_batch(make, tmp_path, caplog):
    make().save(str(tmp_path), create_model_card=False)
    expected, embedder = (
        SentenceTransformer(str(tmp_path)).encode(TEXTS),
        open_embedder(str(tmp_path)),
    )
    assert np.allclose(embedder(TEXTS), expected, atol=1e-5)
    assert np.allclose(embedder(TEXTS[3:4]), expected[3:4], atol=1e-5)
    assert isinstance(embedder, OnnxEmbedder) != (make is static)
    assert ("runs on torch" in caplog.text) == (make is static)


def test_dropout_ends_with_training():
    embedder = open_original(*locate_embedder(DEFAULT_EMBEDDER))
    before, (_, forward) = embedder(TEXTS[:2]), embedder.trainable()
    assert not np.allclose(forward(TEXTS[:2]).detach(), before, atol=1e-3)
    assert np.array_equal(embedder(TEXTS[:2]), before)


def test_a_conversion_that_changes_the_vectors_is_not_used(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("oos_trainers.features.onnx_conversion.TOLERANCE", 0)
    assert not isinstance(open_embedder(DEFAULT_EMBEDDER), OnnxEmbedder)
    assert "differ from torch's" in caplog.text
    assert not list((tmp_path / "oos-search").iterdir())


def test_a_damaged_conversion_is_made_again(embedder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    embedder.export(folder := tmp_path / "oos-search" / f"onnx-v1-{embedder.fingerprint}")
    (folder / "model.onnx").write_text("cut short")
    again = open_embedder(DEFAULT_EMBEDDER)
    assert isinstance(again, OnnxEmbedder)
    assert np.array_equal(again(TEXTS[:2]), embedder(TEXTS[:2]))


def test_half_precision_and_a_task_prompt(tmp_path, embedder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("no conversion yet")))
    model = SentenceTransformer(DEFAULT_EMBEDDER, prompts={"query": "query: "})
    model.half().save(str(tmp_path), create_model_card=False)
    half = open_embedder(tmp_path)
    assert isinstance(half, OnnxEmbedder)
    for cleaner, text in ((clean, "query: hi"), (AS_TYPED, "hi")):
        expected = embed([text], [embedder]).vectors
        assert embed(["hi"], [half], cleaner).vectors == pytest.approx(expected, abs=1e-3)


def test_a_static_embedder_makes_a_model(tmp_path):
    static().save(str(tmp_path), create_model_card=False)
    texts = [f"{word} {n}" for word in ("hello", "bike") for n in range(9)]
    model = OpenSetClassifier(embedder=tmp_path).fit(texts, [text[0] for text in texts])
    assert model.model_.predict(["hello"])[0].ranking[0].label == "h"
    assert model.model_.embedders[0].count_cut(texts) == 0


def test_an_apple_gpu_is_left_alone_as_the_heads_would_not_be_on_it(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    assert open_original(*locate_embedder(DEFAULT_EMBEDDER)).model.device == device()
