"""Faults that users of similar tools have met, held against every method."""

import tracemalloc
from collections import deque

import numpy as np
import pytest

from oos_trainers.core.rows import Rows, class_sets
from oos_trainers.core.text import normalise, words
from oos_trainers.features.embedding import embed
from oos_trainers.features.encoder import Encoder
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.objective import Objective
from oos_trainers.training.problem import Problem
from tests.samples import clusters, model_of, toy_problem

HINDI, CHINESE, THAI = "मुझे ऑर्डर रद्द करना है", "我想取消订单", "ฉันต้องการยกเลิกคำสั่งซื้อ"
TEXTS = {
    "yes": ["yes please", "yes indeed", "yes of course", "oh yes", "👍"],
    "007": ["my bike is broken", "the bike broke down", "a broken bike chain", "broken bike seat"],
    "None": ["null"],
    "NA": [HINDI, "ऑर्डर रद्द करो"],
    "1.0": [CHINESE, "请取消我的订单", "取消订单"],
    "no": [THAI, "ยกเลิกคำสั่งซื้อ"],
}
CLASSES = tuple(sorted(TEXTS))
UNREADABLE = ["", "   ", "???", "xqzt vvbn kkrp"]


@pytest.fixture(scope="module")
def problem(embedder):
    def rows(pairs):
        texts, labels = zip(*pairs, strict=True)
        return Rows(embed(texts, [embedder]), class_sets(labels, CLASSES))

    train = rows((text, label) for label in TEXTS for text in TEXTS[label])
    validation = rows([("well yes", "yes"), ("a recipe for soup", None)])
    encoder = Encoder(embedder.source, embedder.revision)
    return Problem(
        CLASSES, train, validation, Objective.EER, embedder.word_vectors(), encoder=encoder
    )


@pytest.fixture(scope="module", params=METHODS)
def model(request, problem, embedder):
    """Its threshold accepts every training row, and more."""
    method = METHODS[request.param](**{"passes": 1} if request.param == "fine-tune" else {})
    [classifier] = deque(method.fit(problem, seed=0), maxlen=1)
    scored, texts = classifier.score(problem.train), problem.train.inputs.texts
    threshold = float(scored.oos_score.max()) + 1
    return model_of(classifier, [embedder], CLASSES, threshold, texts, texts, scored)


def test_unreadable_texts_are_rejected_with_a_finite_score_and_a_ranking(model):
    *rejected, taught = model.predict([*UNREADABLE, "👍"])
    assert not taught.out_of_scope
    for prediction in rejected:
        assert prediction.label is None
        assert model.threshold < prediction.oos_score < np.inf
        assert {ranked.label for ranked in prediction.ranking} == set(TEXTS)


def test_odd_labels_and_other_scripts_come_back_as_typed(model):
    predictions = model.predict(["yes please", "my bike is broken", HINDI, CHINESE])
    assert [prediction.label for prediction in predictions] == ["yes", "007", "NA", "1.0"]
    assert np.isfinite(model.predict([THAI])[0].oos_score)


def test_an_answer_owes_nothing_to_the_other_texts(model):
    [alone], [among, *_] = model.predict(["a bike"]), model.predict(["a bike", "", "long " * 300])
    assert alone.ranking[0].label == among.ranking[0].label
    assert alone.oos_score == pytest.approx(among.oos_score, abs=1e-3)


def test_words_keep_their_marks_and_need_no_spaces():
    assert words(normalise(HINDI)) == HINDI.split()
    for text in (CHINESE, THAI):
        assert len(words(text)) > 1
        assert "".join(words(text)) == text
    assert normalise("कि") != normalise("की")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in METHODS if not METHODS[name].uses_encoder])
def test_40_000_rows_need_no_square_of_memory(name):
    problem = type(toy_problem())(
        **vars(toy_problem()) | {"train": clusters([0, 1, 2, 3] * 10_000, 0)}
    )
    tracemalloc.start()
    next(METHODS[name]().fit(problem, seed=0)).score(problem.train)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 400e6  # One class's rows by themselves, in single precision.
