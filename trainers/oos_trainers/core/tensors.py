"""Moving arrays to and from the device that torch computes on."""

import os

import numpy as np
import torch
from torch import Tensor

from oos_trainers.core.arrays import Floats, Ints, Mask


def device() -> torch.device:
    """The one place where the device is chosen. An empty CUDA_VISIBLE_DEVICES hides every GPU."""
    # torch reads that variable only once, and a worker may be started before it is set.
    is_allowed = os.environ.get("CUDA_VISIBLE_DEVICES") != ""
    return torch.device("cuda" if is_allowed and torch.cuda.is_available() else "cpu")


def as_tensor(array: Floats | Ints | Mask) -> Tensor:
    dtype = torch.float32 if np.issubdtype(array.dtype, np.floating) else torch.int64
    return torch.tensor(array, dtype=dtype, device=device())


def as_array(tensor: Tensor) -> Floats:
    """Copy a tensor to an array, so that further training does not change the result."""
    return tensor.detach().cpu().numpy().copy()
