"""One method's model, made by the search's own steps in this process, with no Ray or MLflow."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from oos_search.data.splits import Splits
from oos_search.embedding.cache import CachedEmbedder
from oos_search.embedding.rows import rows_of
from oos_search.searches.finalist import Finishing
from oos_search.settings.base import Settings
from oos_search.settings.presets import DEFAULT_EMBEDDER
from oos_search.trials.journal import Journal
from oos_search.trials.training import Training
from oos_search.trials.trial import Proposal, TrialRecord
from oos_search.workspace import Workspace
from oos_trainers.embedders import locate_embedder, open_embedder
from oos_trainers.methods.base import Method
from oos_trainers.model import Fitted
from oos_trainers.objective import Objective
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows
from oos_trainers.stand_ins import hold_out_classes, needs_stand_ins

opened = cache(open_embedder)


def splits_of(files: dict[str, Path]) -> Splits:
    return Settings(**files).intake().splits(embedder_is_chosen=True)


def embedded(
    splits: Splits, out: Path, embedders: Sequence[str] = (DEFAULT_EMBEDDER,)
) -> tuple[Problem, Rows]:
    """The problem, and the test rows."""
    cached = [CachedEmbedder(opened(name), Workspace(out).embeddings) for name in embedders]
    train, validation, test = (
        rows_of(side, splits.classes, cached)
        for side in (splits.train, splits.validation, splits.test)
    )
    encoder = locate_embedder(embedders[0])
    problem = Problem(splits.classes, train, validation, Objective.EER, encoder=encoder)
    return problem, test


def fitted(method: Method, problem: Problem) -> Fitted:
    work = Training(problem)
    if needs_stand_ins(problem.validation):
        smaller = hold_out_classes(problem, seed=0)
        work = Training(smaller.problem, stand_ins=smaller.stand_ins)
    proposal = Proposal(1, method.name, asdict(method), seed=0)
    steps = list(work.steps(proposal))
    record = TrialRecord(proposal, "completed", [step.metrics for step in steps], 0, 0)
    with tempfile.TemporaryDirectory() as folder:
        (journal := Journal(Path(folder))).add(record, steps)
        held_out = problem.n_classes - work.problem.n_classes
        return Finishing(journal, problem, held_out, None, None).finalist(record).fitted
