import copy
import json
import pickle
import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from oos_trainers import InputError, load
from oos_trainers.core.tensors import device
from oos_trainers.core.text import clean
from oos_trainers.estimator import OpenSetClassifier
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


def test_a_conversion_that_changes_the_vectors_is_not_used(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("oos_trainers.features.onnx_conversion.TOLERANCE", 0)
    assert not isinstance(open_embedder(DEFAULT_EMBEDDER), OnnxEmbedder)
    assert "differ from torch's" in caplog.text
    assert [path.suffix for path in (tmp_path / "oos-search").iterdir()] == [".failed"]
    monkeypatch.setattr("oos_trainers.features.onnx_conversion.convert", pytest.fail)
    assert not isinstance(open_embedder(DEFAULT_EMBEDDER), OnnxEmbedder)


def test_a_damaged_conversion_is_made_again(embedder, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = shutil.copytree(embedder._folder, tmp_path / "oos-search" / embedder._folder.name)
    with (folder / "model.onnx").open("r+b") as weights:
        weights.seek(-(10**6), 2)
        weights.write(bytes(1000))
    again = open_embedder(DEFAULT_EMBEDDER)
    assert isinstance(again, OnnxEmbedder)
    assert "is damaged" in caplog.text
    assert np.array_equal(again(TEXTS[:2]), embedder(TEXTS[:2]))


def test_a_prompt_can_be_left_out_of_the_pooling(tmp_path):
    model = SentenceTransformer(DEFAULT_EMBEDDER, prompts={"query": "classify this: "})
    model.set_pooling_include_prompt(False)
    model.save(str(tmp_path), create_model_card=False)
    found = embed(["hi", "my bike"], [open_embedder(tmp_path).with_prompt()], clean).vectors
    assert found == pytest.approx(model.encode(["hi", "my bike"], prompt_name="query"), abs=1e-5)


@pytest.mark.parametrize(
    ("source", "prompt"),
    [("intfloat/multilingual-e5-large", "query: "), ("a/e5-large-instruct", ""), ("a/table5", "")],
)
def test_e5_models_get_their_prompt(embedder, source, prompt):
    named = copy.copy(embedder)
    named.source = source
    assert named.with_prompt().task_prompt == prompt


def test_a_users_prompt_stays_with_the_model(tmp_path):
    texts = [f"{word} {n}" for word in ("hello", "bike") for n in range(9)]
    fitted = OpenSetClassifier(embedder_prompt="q: ").fit(texts, [text[0] for text in texts])
    fitted.save(tmp_path)
    for model in (load(tmp_path), pickle.loads(pickle.dumps(fitted.model_))):
        assert model.embedders[0].task_prompt == "q: "
        assert model.predict(["a cycle"]) == fitted.model_.predict(["a cycle"])


def test_no_embedder_reads_past_the_limit(embedder, monkeypatch):
    for module in ("onnx_embedder", "sentence_transformer"):
        monkeypatch.setattr(f"oos_trainers.features.{module}.MAX_TOKENS", 8)
    for each in (
        open_embedder(DEFAULT_EMBEDDER),
        open_original(embedder.source, embedder.revision),
    ):
        one, other = each([f"{'bike ' * 8}{end}" for end in ("soup", "rain")])
        assert one == pytest.approx(other, abs=1e-6)


def test_a_model_that_needs_its_own_code_is_told_apart(tmp_path):
    config = {
        "model_type": "novel",
        "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="needs code from its own repository"):
        open_embedder(tmp_path)


def test_half_precision_and_a_task_prompt(tmp_path, embedder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("no conversion yet")))
    model = SentenceTransformer(DEFAULT_EMBEDDER, prompts={"query": "query: "})
    model.half().save(str(tmp_path), create_model_card=False)
    half = open_embedder(tmp_path)
    assert isinstance(half, OnnxEmbedder)
    for cleaner, text in ((clean, "query: hi"), (None, "hi")):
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
