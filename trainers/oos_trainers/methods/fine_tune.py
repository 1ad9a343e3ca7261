"""The encoder itself is trained toward a class encoding, and then read by `fusion`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Final

import numpy as np
import torch
from torch import nn

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import class_means, unit_length
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_tensor
from oos_trainers.features.converted import open_original
from oos_trainers.features.embedding import embed
from oos_trainers.heads.tuned import Tuned, joined
from oos_trainers.methods.base import Params
from oos_trainers.methods.fusion import Fusion
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.network import Adam, cross_entropy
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
    """The codes are the classes' mean embeddings. Only training rows move the encoder."""

    name = "fine-tune"
    uses_encoder = True
    uses_screen = False
    scores_unseen_classes = False  # The tuned encoder has seen every class.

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
    def first_draws(cls) -> list[Params]:
        return [{}]

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate]:
        if problem.encoder is None:
            raise ValueError("Fine-tuning needs a problem with an encoder.")
        encoder = open_original(*problem.encoder)
        self._train(encoder, problem.train, seed)

        def with_tuned_vectors(rows: Rows) -> Rows:
            return Rows(joined(rows.inputs, encoder, self.tuned_share), rows.labels)

        negatives = with_tuned_vectors(problem.negatives) if problem.negatives else None
        train, validation = (
            with_tuned_vectors(problem.train),
            with_tuned_vectors(problem.validation),
        )
        problem = replace(problem, train=train, validation=validation, negatives=negatives)
        for candidate in super().candidates(problem, seed):
            head = Tuned.of(encoder, self.tuned_share, candidate.classifier.head)
            yield replace(candidate, classifier=replace(candidate.classifier, head=head))

    def refit(self, problem: Problem, seed: int, step: int, codes: Floats) -> Candidate:
        return next(self.candidates(problem, seed))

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
        optimiser = Adam(module, self.encoder_rate)
        for start in range(0, len(order), BATCH):
            batch = rows[order[start : start + BATCH]]
            cosines = nn.functional.normalize(forward(batch.inputs.cleaned)) @ codes.T
            optimiser.step(cross_entropy(cosines, as_tensor(batch.labels)))
