"""Kim's static CNN: frozen word vectors -> convolutions -> ReLU -> max over time -> logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
import torch
from torch import Tensor, nn

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.rows import Inputs
from oos_trainers.core.tensors import as_array, as_tensor, device
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.heads.base import Activations, Head

WIDTHS: Final = (3, 4, 5)
MAPS: Final = 100
BATCH: Final = 32


class _FullKernels(nn.Module):
    """Each kernel spans the whole word vector, as in the paper."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.taps = nn.Linear(dimensions, sum(WIDTHS) * MAPS, bias=False)
        self.bias = nn.Parameter(torch.zeros(len(WIDTHS) * MAPS))

    def forward(self, vectors: Tensor, tokens: Tensor) -> Tensor:
        # A convolution is a sum of shifted products. Most tokens of a batch are repeats, so
        # multiplying each distinct one once takes a fraction of the time of `Conv1d`.
        taps = iter(self.taps(vectors).split(MAPS, dim=1))
        pooled = []
        for width in WIDTHS:
            shifted = tokens.unfold(1, width, 1).unbind(2)
            maps = [nn.functional.embedding(ids, next(taps)) for ids in shifted]
            pooled.append(sum(maps[1:], maps[0]).max(dim=1).values)
        return torch.relu(torch.cat(pooled, dim=1) + self.bias)


class _LateralKernels(nn.Module):
    """Depthwise kernels followed by a mixing layer, which the paper proposes as future work."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.kernels = nn.ModuleList(
            nn.Conv1d(dimensions, dimensions, width, groups=dimensions) for width in WIDTHS
        )
        self.mix = nn.Linear(len(WIDTHS) * dimensions, len(WIDTHS) * MAPS)

    def forward(self, vectors: Tensor, tokens: Tensor) -> Tensor:
        coordinates = vectors[tokens].mT.contiguous()
        pooled = [kernel(coordinates).max(dim=2).values for kernel in self.kernels]
        return torch.relu(self.mix(torch.relu(torch.cat(pooled, dim=1))))


class CnnModule(nn.Module):
    def __init__(self, words: WordVectors, classes: int, lateral: bool) -> None:
        super().__init__()
        self._table = words.table
        self.kernels = (_LateralKernels if lateral else _FullKernels)(words.table.shape[1])
        self.dropout = nn.Dropout(0.5)
        self.output = nn.Linear(len(WIDTHS) * MAPS, classes)

    def hidden(self, tokens: Tensor) -> Tensor:
        distinct, positions = torch.unique(tokens, return_inverse=True)
        features: Tensor = self.kernels(as_tensor(self._table[distinct.cpu().numpy()]), positions)
        return features

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.output(self.dropout(self.hidden(tokens)))
        return logits


@dataclass(frozen=True)
class Cnn(Head, kind="cnn"):
    words: WordVectors
    lateral: bool
    weights: tuple[Floats, ...]

    @property
    def is_light(self) -> bool:
        return False

    @torch.no_grad()
    def __call__(self, inputs: Inputs) -> Activations:
        module = CnnModule(self.words, len(self.weights[-1]), self.lateral).to(device())
        for parameter, weight in zip(module.parameters(), self.weights, strict=True):
            parameter.copy_(as_tensor(weight))
        token_ids = self.words.token_ids(inputs.cleaned)
        buckets = length_buckets(token_ids, np.zeros(len(inputs)))
        hidden = torch.cat(
            [module.hidden(padded_tokens(token_ids, b, self.words)) for b in buckets]
        )
        hidden = hidden[as_tensor(np.argsort(np.concatenate(buckets)))]
        return Activations(as_array(hidden), as_array(module.output(hidden)))


def length_buckets(token_ids: Sequence[list[int]], jitter: Floats) -> list[Ints]:
    """Group the rows into batches of similar length, to reduce padding."""
    order = np.argsort(np.array([len(ids) for ids in token_ids]) + jitter)
    return np.split(order, range(BATCH, len(order), BATCH))


def padded_tokens(token_ids: Sequence[list[int]], rows: Ints, words: WordVectors) -> Tensor:
    # Every text ends in a whole window of padding, so its features do not depend on its batch.
    length = max(len(token_ids[row]) for row in rows) + max(WIDTHS)
    lines = [token_ids[row] + [words.padding] * (length - len(token_ids[row])) for row in rows]
    return as_tensor(np.array(lines))
