"""The encoder itself is trained toward a class encoding, and then read by `fusion`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Final, Self

import numpy as np
import torch
from torch import nn

from oos_trainers.core.geometry import class_means, unit_length
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_tensor
from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.features.converted import open_original
from oos_trainers.features.embedding import embed
from oos_trainers.heads.tuned import Tuned, joined
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.fusion import Fusion
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.network import gradient_step
from oos_trainers.training.problem import Problem

if TYPE_CHECKING:
    from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

BATCH: Final = 16
ROWS_A_CODE: Final = 20
SCALE: Final = 16
"""The cosines to the codes are multiplied by this before the softmax."""
MAX_CHARACTERS: Final = 300_000
"""The limit on the text that a trial trains on, which holds it to minutes on one core."""


@dataclass(frozen=True, kw_only=True)
class FineTune(Fusion):
    """The codes are the classes' mean embeddings."""

    name = "fine-tune"
    uses_encoder = True
    uses_screen = False
    work = 100

    passes: int = 2
    encoder_rate: float = 5e-5
    tuned_share: float = 0.5

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "passes": space.suggest_int("passes", 1, 4),
            "encoder_rate": space.suggest_float("encoder_rate", 2e-5, 1e-4, log=True),
            "tuned_share": space.suggest_float("tuned_share", 0.3, 0.9),
        }

    @classmethod
    def to_compare(cls, screened: Sequence[ScreenedEncoding]) -> list[Self]:
        return [cls()]

    @property
    def uses_gpu(self) -> bool:
        return True

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate[Classifier]]:
        """The closed form cannot make the encoder forget a row, so each fold tunes it again."""
        return Method.candidates(self, problem, seed)

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        if problem.encoder is None:
            raise ValueError("Fine-tuning needs a problem with an encoder.")
        encoder = open_original(*problem.encoder)
        self._train(encoder, problem.train, seed)

        def with_tuned_vectors(rows: Rows) -> Rows:
            return Rows(joined(rows.inputs, encoder, self.tuned_share), rows.labels)

        negatives = with_tuned_vectors(problem.negatives) if problem.negatives else None
        problem = replace(problem, train=with_tuned_vectors(problem.train), negatives=negatives)
        for classifier in super().fit(problem, seed):
            yield replace(classifier, head=Tuned.of(encoder, self.tuned_share, classifier.head))

    def _train(self, encoder: "SentenceTransformerEmbedder", rows: Rows, seed: int) -> None:
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        classes = (np.flatnonzero(rows.labels == label) for label in np.unique(rows.labels))
        few = rows[np.concatenate([rng.permutation(each)[:ROWS_A_CODE] for each in classes])]
        means = class_means(embed(few.inputs.cleaned, [encoder]).vectors, few.labels)
        codes = as_tensor(SCALE * unit_length(means))

        order = np.concatenate([rng.permutation(len(rows)) for _ in range(self.passes)])
        lengths = np.array(list(map(len, rows.inputs.cleaned)))
        order = order[: 1 + np.searchsorted(np.cumsum(lengths[order]), MAX_CHARACTERS)]
        module, forward = encoder.trainable()
        optimiser = torch.optim.Adam(module.parameters(), self.encoder_rate, fused=True)
        for start in range(0, len(order), BATCH):
            batch = rows[order[start : start + BATCH]]
            cosines = nn.functional.normalize(forward(batch.inputs.cleaned)) @ codes.T
            gradient_step(optimiser, nn.functional.cross_entropy(cosines, as_tensor(batch.labels)))
