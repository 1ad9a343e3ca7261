"""Trains a low-rank adapter, so that an encoder moves each row toward its class's target."""

from dataclasses import dataclass
from typing import Final

import numpy as np
import torch
from torch import nn

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.label_sets import pairs, to_mask
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array, as_tensor, gradient_step
from oos_trainers.errors import InputError
from oos_trainers.features.adapter import applied, new_adapter
from oos_trainers.features.encoder import Encoder, encoded
from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

SORTED_BATCHES: Final = 4
"""The rows of this many batches are dealt out by length, which halves the padding."""
WARM_UP_STEPS: Final = 5
MAX_CHARACTERS: Final = 400
"""Training reads only this much of a text, which bounds its time and memory."""


@dataclass(frozen=True)
class TrainableEncoder:
    """The encoder in torch. All the adapters of a trial share it."""

    embedder: SentenceTransformerEmbedder
    prompt: str

    @classmethod
    def of(cls, encoder: Encoder) -> "TrainableEncoder":
        if not encoder.source:
            raise InputError("This model's encoder cannot be tuned again without a new search.")
        embedder = SentenceTransformerEmbedder(encoder.source, encoder.revision)
        model = embedder.model.requires_grad_(False)
        # bfloat16 is three times as fast on a processor that has it, and slower on any other.
        capabilities = torch.cpu.get_capabilities()
        if model.device.type == "cpu" and capabilities.get("avx512_bf16"):
            model.bfloat16()
            assert model.transformers_model is not None, "Only a transformer is tunable."
            # The fused attention's backward pass is slow in bfloat16.
            model.transformers_model.set_attn_implementation("eager")
        return cls(embedder, encoder.prompt)

    def __call__(self, texts: list[str], adapter: Floats | None) -> Floats:
        return encoded(self.embedder, self.prompt, texts, adapter)


class AdapterTrainer:
    """Minimises a cosine softmax with an additive margin (Wang et al. 2018), some steps at a time.

    Dropout stays off: it took a third longer, and gained nothing.
    """

    def __init__(
        self,
        encoder: TrainableEncoder,
        rows: Rows,
        *,
        steps: int,
        batch: int,
        learning_rate: float,
        scale: float,
        margin: float,
        seed: int,
    ) -> None:
        rng = np.random.default_rng(seed)
        self._embedder, self._labels = encoder.embedder, rows.label_sets
        self._texts = [encoder.prompt + text[:MAX_CHARACTERS] for text in rows.inputs.cleaned]
        self._scale, self._margin = scale, margin
        lengths = np.array(self._embedder.token_counts(self._texts))
        self._batches = _batches(lengths, steps, batch, rng)
        self._adapter = nn.Parameter(as_tensor(new_adapter(self._embedder.model, rng)))
        self._optimiser = torch.optim.Adam([self._adapter], learning_rate, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda step: min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / steps)
        )

    @property
    def adapter(self) -> Floats:
        return as_array(self._adapter)

    def train(self, steps: int, targets: Floats) -> Floats:
        """Return each class's mean embedding in these steps, with its target as one more row."""
        codes, sums, counts = as_tensor(targets), targets.copy(), np.ones(len(targets))
        classes = np.arange(len(targets))
        for batch in (self._batches.pop() for _ in range(steps)):
            with applied(self._adapter, self._embedder.model):
                outputs = self._embedder.forward([self._texts[row] for row in batch])
            vectors, (rows, labels) = (
                nn.functional.normalize(outputs.float()),
                pairs(self._labels[batch]),
            )
            is_target = np.equal.outer(labels, classes)
            cosines = (vectors @ codes.T)[rows] - self._margin * as_tensor(is_target)
            # Each of a row's classes competes only with those that the row does not have.
            is_other = as_tensor(to_mask(self._labels[batch][rows], classes) & ~is_target).bool()
            # A last logit of 0 stands for no class, so that even a single class is learnt.
            logits = nn.functional.pad(
                self._scale * cosines.masked_fill(is_other, -torch.inf), (0, 1)
            )
            gradient_step(self._optimiser, nn.functional.cross_entropy(logits, as_tensor(labels)))
            self._schedule.step()
            np.add.at(sums, labels, as_array(vectors)[rows])
            np.add.at(counts, labels, 1)
        return np.asarray(sums / counts[:, None], np.float32)


def _batches(lengths: Ints, count: int, size: int, rng: np.random.Generator) -> list[Ints]:
    passes = [rng.permutation(len(lengths)) for _ in range(1 + count * size // len(lengths))]
    order, together = np.concatenate(passes)[: count * size], SORTED_BATCHES * size
    groups = np.split(order, range(together, len(order), together))
    by_length = (group[np.argsort(lengths[group], kind="stable")] for group in groups)
    return [batch for group in by_length for batch in rng.permutation(group.reshape(-1, size))]
