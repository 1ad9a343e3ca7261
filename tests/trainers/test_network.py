import pytest
import torch
from torch.nn import functional

from oos_trainers.core.tensors import as_tensor
from oos_trainers.encodings.codes import random_codes
from oos_trainers.training.network import (
    NetworkTrainer,
    cross_entropy_gradient,
    squared_error_toward,
)
from tests.samples import toy_problem

ROWS, CODES = toy_problem().train, random_codes(4, 4, seed=0)
LOSSES = [
    (cross_entropy_gradient, functional.cross_entropy),
    (squared_error_toward(CODES), lambda z, y: functional.mse_loss(z, as_tensor(CODES)[y])),
]


@pytest.mark.parametrize(("slope", "loss"), LOSSES)
def test_the_written_gradients_are_autograds(slope, loss):
    trainer = NetworkTrainer(ROWS, hidden=32, outputs=4, dropout=0.25, learning_rate=0.01, seed=0)
    vectors, labels = as_tensor(ROWS.inputs.vectors), as_tensor(ROWS.labels)
    weights = [as_tensor(each).requires_grad_() for each in vars(trainer.train(2, slope)).values()]
    assert trainer._masks.mean() == pytest.approx(1, abs=0.01)
    trainer._masks = mask = torch.full_like(trainer._masks, 1.5)

    hidden = functional.linear(vectors, *weights[:2]).relu() * mask[0]
    expected = torch.autograd.grad(loss(functional.linear(hidden, *weights[2:]), labels), weights)
    torch.testing.assert_close(trainer.gradients(vectors, labels, slope), list(expected))
