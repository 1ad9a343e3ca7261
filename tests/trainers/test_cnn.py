import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors

from oos_trainers import InputError
from oos_trainers.core.rows import Inputs
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.heads.cnn import MAPS, WIDTHS
from oos_trainers.methods.open_set import StaticCnn
from tests.samples import toy_problem


def trained(**settings):
    *_, classifier = StaticCnn(**settings).fit(toy_problem(), seed=0)
    return classifier.head


def inputs(*texts):
    return Inputs(list(texts), np.zeros((len(texts), 1)), list(texts))


def test_the_kernels_are_ordinary_convolutions():
    head, text = trained(), "the word1 and w2 word3 the"
    bias, taps = map(torch.tensor, head.weights[:2])
    [ids] = head.words.token_ids([text])
    sentence = torch.tensor(head.words.table[ids + [-1] * 5]).float().T
    kernels = (
        k.view(-1, MAPS, 32).permute(1, 2, 0) for k in taps.split([w * MAPS for w in WIDTHS])
    )
    peaks = torch.cat([torch.conv1d(sentence, kernel).amax(1) for kernel in kernels])
    assert head(inputs(text)).hidden[0] == pytest.approx((peaks + bias).relu().numpy(), abs=1e-4)


@pytest.mark.parametrize("lateral", [False, True])
def test_a_long_neighbour_changes_nothing(lateral):
    head = trained(lateral=lateral)
    together = head(inputs("word1 and " * 500, "word2", "")).outputs
    assert together[1:] == pytest.approx(head(inputs("word2", "")).outputs, abs=1e-4)
    assert together[1].argmax() == 2


def test_max_norm_bounds_each_classs_weights():
    assert np.linalg.norm(trained().weights[-2], axis=1).max() > 0.6
    assert np.linalg.norm(trained(max_norm=0.5).weights[-2], axis=1).max() <= 0.5001


@pytest.mark.parametrize("name", ["glove.txt", "word2vec.txt", "word2vec.bin.gz"])
def test_word_vector_files_are_read(tmp_path, name):
    vectors = KeyedVectors(3)
    vectors.add_vectors(["pay", "订单"], np.eye(3)[:2])
    vectors.save_word2vec_format(
        str(tmp_path / name), binary=".bin" in name, write_header="glove" not in name
    )
    words = WordVectors.read(str(tmp_path / name))
    [ids] = words.token_ids(["Pay, 取消订单"])
    assert words.table[ids].tolist() == [[4, 0, 0], [0, 0, 0], [0, 4, 0]]


def test_a_file_of_something_else_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("these are not vectors\n")
    with pytest.raises(InputError, match="--word-vectors"):
        WordVectors.read(str(tmp_path / "notes.txt"))


def test_an_encoder_supplies_token_vectors_and_counts_what_it_cuts(embedder):
    words = embedder.word_vectors()
    cat, dog, tax = words.table[[ids[0] for ids in words.token_ids(["cat", "dog", "tax"])]]
    assert cat @ dog > cat @ tax
    assert embedder.count_cut(["short", "word " * 254, "word " * 255]) == 1
