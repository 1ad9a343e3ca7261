"""Finds a GPU, without the seconds that importing torch takes on a machine that has none."""

import os
import shutil


def has_gpu() -> bool:
    """The one place where the device is chosen. An empty CUDA_VISIBLE_DEVICES hides every GPU."""
    # torch reads that variable only once, and a worker may be started before it is set.
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not shutil.which("nvidia-smi"):
        return False
    import torch

    return torch.cuda.is_available()
