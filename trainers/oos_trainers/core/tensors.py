"""What the models that torch trains share: the device, and a step of training."""

import numpy as np
import torch
from torch import Tensor

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.gpu import has_gpu


def device() -> torch.device:
    return torch.device("cuda" if has_gpu() else "cpu")


def as_tensor(array: Floats | Ints | Mask) -> Tensor:
    dtype = torch.float32 if np.issubdtype(array.dtype, np.floating) else torch.int64
    return torch.tensor(array, dtype=dtype, device=device())


def as_array(tensor: Tensor) -> Floats:
    """Copy a tensor to an array, so that further training does not change the result."""
    return tensor.detach().cpu().numpy().copy()


def gradient_step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()


def seed_torch(rng: np.random.Generator) -> None:
    """Folds train in turn and share torch's generator, so each seeds it before every step."""
    torch.manual_seed(int(rng.integers(2**31)))
