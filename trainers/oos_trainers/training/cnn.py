"""Training Kim's static CNN."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array, as_tensor, device, gradient_step, seed_torch
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.heads.cnn import Cnn, CnnModule, length_buckets, padded_tokens


class CnnTrainer:
    """Trains a `Cnn` some epochs at a time."""

    def __init__(
        self,
        rows: Rows,
        words: WordVectors,
        *,
        lateral: bool,
        max_norm: float | None,
        learning_rate: float,
        seed: int,
    ) -> None:
        self._rng = np.random.default_rng(seed)
        seed_torch(self._rng)
        self._words, self._lateral, self._max_norm = words, lateral, max_norm
        self._token_ids, self._labels = words.token_ids(rows.inputs.cleaned), rows.labels
        self._module = CnnModule(words, int(rows.labels.max()) + 1, lateral).to(device())
        self._optimiser = torch.optim.Adam(self._module.parameters(), learning_rate, fused=True)

    def train(self, epochs: int) -> Cnn:
        seed_torch(self._rng)
        for tokens, labels in self._batches(epochs):
            gradient_step(self._optimiser, cross_entropy(self._module(tokens), labels))
            if self._max_norm:
                self._module.output.weight.data.renorm_(2, dim=0, maxnorm=self._max_norm)
        return Cnn(self._words, self._lateral, tuple(map(as_array, self._module.parameters())))

    def _batches(self, epochs: int) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        for _ in range(epochs):
            # Without jitter, each bucket would hold the same rows in every epoch.
            buckets = length_buckets(self._token_ids, self._rng.normal(0, 3, len(self._labels)))
            for index in self._rng.permutation(len(buckets)):
                tokens = padded_tokens(self._token_ids, buckets[index], self._words)
                yield tokens, as_tensor(self._labels[buckets[index]])
