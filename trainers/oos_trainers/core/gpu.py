"""Finds a GPU, without the seconds that importing torch takes on a machine that has none."""

import os
import re
import shutil


def has_gpu() -> bool:
    """The one place where the device is chosen. An empty CUDA_VISIBLE_DEVICES hides every GPU."""
    # torch reads that variable only once, and a worker may be started before it is set.
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not shutil.which("nvidia-smi"):
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    # A card runs the code of its own and of earlier architectures, such as "sm_75".
    major, minor = torch.cuda.get_device_capability()
    built_for = map(int, re.findall(r"\d+", " ".join(torch.cuda.get_arch_list())))
    return 10 * major + minor >= min(built_for, default=0)
