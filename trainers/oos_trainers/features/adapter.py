"""Low-rank adapters (LoRA; Hu et al. 2021) on the linear layers of a torch encoder.

A layer's output gains x D U^T. An adapter is one matrix, with a column for each rank: every
layer's D and U, one below the other. It takes under 2 MB where the weights that it changes take 40,
so a trial can hand it back, and a model can keep those of its folds.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Final

import numpy as np
import torch
from torch import Tensor, nn

from oos_trainers.core.arrays import Floats

RANK: Final = 8


def new_adapter(encoder: nn.Module, rng: np.random.Generator) -> Floats:
    """Each U is zero, so it changes nothing yet."""
    blocks = [
        block
        for layer in _layers(encoder)
        for block in (
            rng.normal(0, layer.in_features**-0.5, (layer.in_features, RANK)),
            np.zeros((layer.out_features, RANK)),
        )
    ]
    return np.concatenate(blocks, dtype=np.float32)


@contextmanager
def applied(adapter: Tensor, encoder: nn.Module) -> Iterator[None]:
    layers = _layers(encoder)
    sizes = [size for layer in layers for size in (layer.in_features, layer.out_features)]
    blocks = torch.split(adapter.to(layers[0].weight.dtype), sizes)
    with ExitStack() as hooks:
        for layer, down, up in zip(layers, blocks[::2], blocks[1::2], strict=True):
            hooks.enter_context(layer.register_forward_hook(partial(_add_update, down, up)))
        yield


def _add_update(
    down: Tensor, up: Tensor, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor
) -> Tensor:
    return output + inputs[0] @ down @ up.T


def _layers(encoder: nn.Module) -> list[nn.Linear]:
    """sentence-transformers does not read the pooler."""
    named = encoder.named_modules()
    return [part for name, part in named if isinstance(part, nn.Linear) and "pooler" not in name]
