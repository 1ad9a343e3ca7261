import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder

TEXTS = ["", *(f"{'my bike will not unlock ' * (n * 7 % 60)}{n}" for n in range(30)), "自転車"]


def with_a_prompt_and_fewer_dimensions():
    prompt = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    return SentenceTransformer(DEFAULT_EMBEDDER, truncate_dim=64, **prompt)


def static():
    tokenizer = SentenceTransformer(DEFAULT_EMBEDDER).tokenizer
    return SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=8)])


@pytest.mark.parametrize("make", [with_a_prompt_and_fewer_dimensions, static])
def test_the_vectors_are_the_librarys_own_in_any_batch(make, tmp_path):
    make().save(str(tmp_path), create_model_card=False)
    expected, embedder = (
        SentenceTransformer(str(tmp_path)).encode(TEXTS),
        open_embedder(str(tmp_path)),
    )
    assert np.allclose(embedder(TEXTS), expected, atol=1e-5)
    assert np.allclose(embedder(TEXTS[3:4]), expected[3:4], atol=1e-5)


def test_dropout_ends_with_training():
    embedder = open_embedder(DEFAULT_EMBEDDER)
    before, (_, forward) = embedder(TEXTS[:2]), embedder.trainable()
    assert not np.allclose(forward(TEXTS[:2]).detach(), before, atol=1e-3)
    assert np.array_equal(embedder(TEXTS[:2]), before)
