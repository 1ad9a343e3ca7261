import numpy as np
import pytest

from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import one_hot, random_codes
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import screen
from oos_trainers.heads import kernel_ridge
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.model.classifier import Classifier
from tests.samples import toy_problem


def test_a_screened_score_is_what_a_head_fitted_to_that_encoding_gets():
    problem = toy_problem(spread=0.3)
    outputs = LinearOutputs.of_head(
        KernelRidge.fit(problem.train, one_hot(4), seed=0), problem.validation
    )
    screened = screen(outputs, problem.objective, [2, 10], count=101, seed=0)
    assert len({encoding.seed for encoding in screened}) == 102
    assert screened[0].loss < screened[-1].loss
    for encoding in (screened[0], screened[-1]):
        codes = random_codes(4, encoding.dimensions, encoding.seed)
        head = KernelRidge.fit(problem.train, codes, seed=0)
        rates = Classifier(codes, head, DistanceRule(codes)).score(problem.validation).rates(0)
        assert (encoding.auroc, encoding.eer) == pytest.approx((rates.auroc, rates.eer), abs=2e-3)
        assert encoding.iser == pytest.approx(rates.iser)


def test_a_logged_seed_gives_the_same_codes_in_every_release():
    assert random_codes(1, 2, seed=0)[0] == pytest.approx([0.09762701, 0.43037873])


def test_landmarks_come_close_to_the_full_kernel(monkeypatch):
    problem = toy_problem()
    full = KernelRidge.fit(problem.train, one_hot(4), seed=0)
    monkeypatch.setattr(kernel_ridge, "MAX_LANDMARKS", 60)
    sampled = KernelRidge.fit(problem.train, one_hot(4), seed=0)
    inputs = problem.validation.inputs
    assert len(sampled.landmarks) == 60
    assert np.abs(sampled(inputs).outputs - full(inputs).outputs).mean() < 0.02
