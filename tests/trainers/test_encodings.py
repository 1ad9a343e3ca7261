import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist, squareform

from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.core.text import normalise, words
from oos_trainers.encodings.ces import SHARPNESS, push_apart, ranking_gradient
from oos_trainers.encodings.codes import random_codes
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.word_graph import word_graph_codes
from oos_trainers.methods.dense_encodings import ClassEncodingSearch
from oos_trainers.methods.fusion import Fusion
from tests.samples import clusters, toy_problem


def test_ces_follows_the_gradient_that_pushes_codes_apart():
    codes, outputs = random_codes(5, 3, seed=0) / 2, random_codes(5, 3, seed=1)
    moving = torch.tensor(codes, requires_grad=True)
    torch.cdist(moving, torch.tensor(outputs)).mean(dim=1).sum().backward()
    assert push_apart(codes, outputs, 0.1) == pytest.approx(codes + 0.1 * moving.grad.numpy())
    assert pdist(push_apart(codes, codes, 0.1)).mean() > pdist(codes).mean()


@pytest.mark.parametrize("restart", [True, False])
def test_ces_restarts_its_weights_only_when_asked(restart):
    method = ClassEncodingSearch(iterations=2, epochs=10, restart_weights=restart)
    first, second = method.fit(toy_problem(), seed=0)
    likeness = np.corrcoef(first.head.hidden_weights.flat, second.head.hidden_weights.flat)[0, 1]
    assert (likeness < 0.5) == restart
    assert not np.array_equal(first.codes, second.codes)


def test_the_closed_form_gets_no_credit_for_memorising_validation_rows():
    rng = np.random.default_rng(0)
    labels = np.arange(160) % 12
    alike = clusters(labels, seed=1, spread=0.3)
    # The rows called out of scope are like the others, so an honest AUROC is about a half.
    validation = Rows(
        Inputs(texts := [str(row) for row in range(160)], alike.inputs.vectors, texts),
        np.where(rng.random(160) < 0.5, OOS, labels),
    )
    problem = replace(
        toy_problem(),
        classes=tuple("abcdefghijkl"),
        train=clusters(labels, seed=0, spread=0.3),
        validation=validation,
    )
    *_, last = Fusion(encoding="ces", ces_anchor=0.1).candidates(problem, seed=0)
    left_out = last.scores.validation
    assert left_out.curve.auroc() < 0.6 < last.classifier.score(validation).curve.auroc()
    assert np.array_equal(left_out.labels, validation.labels)


def test_threads_do_not_disturb_each_others_codes():
    expected = [random_codes(50, 100, seed) for seed in range(400)]
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as threads:
            found = list(threads.map(partial(random_codes, 50, 100), range(400)))
    finally:
        sys.setswitchinterval(before)
    assert np.array_equal(found, expected)


def test_classes_that_share_words_get_the_nearest_codes():
    texts = ["pay my bill", "pay the bill late", "我想取消订单", "取消我的订单", "???"]
    between = squareform(pdist(word_graph_codes(texts, np.arange(5), dimensions=16, seed=0)))
    np.fill_diagonal(between, np.inf)
    assert between[:4, :4].argmin(axis=1).tolist() == [1, 0, 3, 2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Can't pay, 3 times!", ["can't", "pay", "3", "times"]),
        ("मुझे ऑर्डर रद्द करना है", ["मुझे", "ऑर्डर", "रद्द", "करना", "है"]),
        ("取消订单", ["取消", "订单"]),
        ("ฉันต้องการยกเลิก", ["ฉัน", "ต้องการ", "ยกเลิก"]),
    ],
)
def test_words_are_split_in_any_script(text, expected):
    assert words(normalise(text)) == expected


def test_the_written_gradient_of_closed_form_ces_is_autograds():
    rng, codes = np.random.default_rng(0), random_codes(4, 6, seed=0)
    labels, is_absent = np.repeat([0, -1], 15), rng.random((30, 1)) < [0, 0, 0, 0.5]
    outputs = LinearOutputs(rng.random((30, 4), np.float32), labels, is_absent)
    moving = torch.tensor(codes, requires_grad=True)
    distances = torch.cdist(torch.tensor(outputs.mix) @ moving, moving)
    scores = distances.masked_fill(torch.tensor(is_absent), np.inf).min(dim=1).values
    gaps = (scores[:15, None] - scores[15:]) / scores.std(correction=0)
    torch.sigmoid(SHARPNESS * gaps).mean().backward()
    assert ranking_gradient(codes, outputs) == pytest.approx(moving.grad.numpy(), abs=1e-5)
