import numpy as np
import pytest
import torch
from torch.nn import functional

from oos_trainers.core.tensors import as_array, as_tensor
from oos_trainers.encodings.codes import one_hot, random_codes
from oos_trainers.training import network
from oos_trainers.training.adam import Adam
from oos_trainers.training.network import (
    NetworkTrainer,
    cross_entropy_gradient,
    squared_error_gradient,
)
from tests.samples import toy_problem

ROWS = toy_problem().train
every_loss = pytest.mark.parametrize(
    ("codes", "slope", "loss"),
    [
        (one_hot(4), cross_entropy_gradient, functional.cross_entropy),
        (random_codes(4, 4, seed=0), squared_error_gradient, functional.mse_loss),
    ],
)


def new_trainer():
    return NetworkTrainer(ROWS, hidden=32, outputs=4, dropout=0.25, learning_rate=0.01, seed=0)


@every_loss
def test_the_written_gradients_are_autograds(codes, slope, loss):
    trainer, vectors, targets = new_trainer(), ROWS.inputs.vectors, codes[ROWS.labels]
    trained = vars(trainer.train(2, codes, slope)).values()
    weights = [as_tensor(each).requires_grad_() for each in trained]
    assert trainer._masks.mean() == pytest.approx(1, abs=0.01)
    trainer._masks[:] = 1.5

    hidden = functional.linear(as_tensor(vectors), *weights[:2]).relu() * 1.5
    error = loss(functional.linear(hidden, *weights[2:]), as_tensor(targets))
    found = trainer.gradients(*map(trainer._to_device, (vectors, targets)), slope)
    for ours, expected in zip(found, torch.autograd.grad(error, weights), strict=True):
        assert trainer._to_host(ours) == pytest.approx(as_array(expected), abs=1e-6)


@every_loss
def test_tensors_train_as_arrays_do(codes, slope, loss, monkeypatch):
    monkeypatch.setattr(network, "has_gpu", lambda: False)
    on_arrays = new_trainer().train(3, codes, slope)
    monkeypatch.setattr(network, "has_gpu", lambda: True)
    on_tensors = new_trainer().train(3, codes, slope)
    for ours, theirs in zip(vars(on_arrays).values(), vars(on_tensors).values(), strict=True):
        assert ours.dtype == np.float32
        assert ours == pytest.approx(theirs, abs=1e-4)


def test_adam_steps_as_torchs_does():
    ours, theirs = np.ones(5), torch.ones(5, dtype=torch.float64)
    optimiser, reference = Adam([ours], 0.1), torch.optim.Adam([theirs], 0.1)
    for gradient in np.random.default_rng(0).normal(size=(20, 5)):
        optimiser.step([gradient])
        theirs.grad = torch.tensor(gradient)
        reference.step()
    assert ours == pytest.approx(theirs.numpy())
