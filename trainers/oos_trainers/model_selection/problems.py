"""From split examples to the problem that methods train on."""

from collections.abc import Sequence
from dataclasses import replace

from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import locate_embedder, open_embedder
from oos_trainers.features.encoder import Encoder
from oos_trainers.methods.base import Method
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.splits import Splits
from oos_trainers.reading.reader import Reader
from oos_trainers.training.clusters import clustered
from oos_trainers.training.problem import Problem


def make_problem(
    splits: Splits,
    embedders: Sequence[Embedder],
    objective: Objective,
    *,
    as_in_papers: bool = False,
) -> Problem:
    """Embed the rows that a method may learn from.

    If the training and validation rows were cut from one file, the left-out scores of either are
    as good a guide, so training rows become validation rows too. In the papers they do not, and no
    text is cleaned.
    """
    reader = Reader() if as_in_papers else Reader.fit(splits.train or splits.made_up, embedders[0])
    train, validation = (
        reader.rows_to_learn(side, splits.classes, embedders)
        for side in (
            splits.train + splits.made_up,
            splits.validation + splits.reviewed + splits.taught,
        )
    )
    problem = Problem(
        splits.classes,
        train[~train.is_oos],
        validation,
        objective,
        negatives=train[train.is_oos],
        reader=reader,
    )
    problem = clustered(problem)
    return problem.with_more_validation_rows() if splits.are_alike and not as_in_papers else problem


def equipped_for(
    methods: Sequence[type[Method]],
    problem: Problem,
    embedder: Embedder,
) -> Problem:
    """Add the word vectors and the encoder that `methods` need, unless the problem has them.

    They come from `embedder` if it has them, and otherwise from the default embedder.
    """
    if problem.word_vectors is None and any(method.uses_word_vectors for method in methods):
        word_vectors = embedder.word_vectors() or open_embedder(DEFAULT_EMBEDDER).word_vectors()
        problem = replace(problem, word_vectors=word_vectors)
    if not problem.encoder and embedder.is_tunable:
        return replace(
            problem, encoder=Encoder(embedder.source, embedder.revision, embedder.task_prompt)
        )
    if not problem.encoder and any(method.uses_encoder for method in methods):
        return replace(problem, encoder=Encoder(*locate_embedder(DEFAULT_EMBEDDER)))
    return problem
