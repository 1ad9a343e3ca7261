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
    """Build the problem, with the word vectors and the encoder if any of `methods` needs them.

    They come from `embedder` if it has them, and otherwise from the default embedder.
    """
    if word_vectors is None and any(method.uses_word_vectors for method in methods):
        word_vectors = embedder.word_vectors() or open_embedder(DEFAULT_EMBEDDER).word_vectors()
    encoder = None
    if any(method.uses_encoder for method in methods):
        encoder = locate_embedder(embedder.source if embedder.trainable() else DEFAULT_EMBEDDER)
    # A duplicate among the training rows would leak into a validation row's leave-one-out score.
    is_duplicate = np.isin(digests(train.inputs.texts), digests(validation.inputs.texts))
    negatives = train[train.is_oos & ~is_duplicate]
    return Problem(
        classes, train[~train.is_oos], validation, objective, word_vectors, negatives, encoder
    )
