import numpy as np

from oos_trainers.features.cache import CachedEmbedder


def test_only_new_texts_are_embedded(embedder, tmp_path):
    embedded = []

    def cached(texts):
        return CachedEmbedder(embedder, tmp_path, lambda _, total: embedded.append(total))(texts)

    first = cached(["a longer text", "short"])
    second = cached(["short", "new", "a longer text"])
    assert embedded == [2, 1]
    assert np.array_equal(second[[2, 0]], first)
    assert np.allclose(second[1], embedder(["new"])[0], atol=1e-6)
