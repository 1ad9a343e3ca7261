"""From split examples to the problem that methods train on."""

from collections.abc import Sequence

import numpy as np

from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import locate_embedder, open_embedder
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.methods.base import Method
from oos_trainers.metrics.objective import Objective
from oos_trainers.training.problem import Problem


def make_problem(
    classes: tuple[str, ...],
    train: Rows,
    validation: Rows,
    objective: Objective,
    methods: Sequence[type[Method]],
    embedder: Embedder,
    word_vectors: WordVectors | None = None,
) -> Problem:
    """Add what `methods` need besides the rows. It comes from `embedder`, where that has it."""
    if word_vectors is None and any(method.uses_word_vectors for method in methods):
        word_vectors = embedder.word_vectors() or open_embedder(DEFAULT_EMBEDDER).word_vectors()
    encoder = None
    if any(method.uses_encoder for method in methods):
        encoder = locate_embedder(embedder.source if embedder.trainable() else DEFAULT_EMBEDDER)
    # A copy among the training rows would give away a validation row that is being left out.
    is_copy = np.isin(digests(train.inputs.texts), digests(validation.inputs.texts))
    negatives = train[train.is_oos & ~is_copy]
    return Problem(
        classes, train[~train.is_oos], validation, objective, word_vectors, negatives, encoder
    )
