"""How training grows with more workers, more rows and more classes."""

import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.fitting import splits_of
from benchmarks.protocols import folds
from benchmarks.timing import run_launch
from oos_search.tuning.journal import Journal
from oos_search.workspace.layout import Workspace
from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.problems import make_problem
from oos_trainers.model_selection.trial import run_trial
from oos_trainers.training.problem import Problem


def workers(data: Path, out: Path) -> dict[str, float]:
    """The default search of Curekart, from the first trial's start to the last one's end."""

    def trials_a_second(count: int) -> float:
        with tempfile.TemporaryDirectory() as root:
            result = run_launch(Path(root), folds(data, "curekart", out)[0], f"--workers={count}")
            trials = Journal(Workspace(root).search(result["search"]).trials).records
        return len(trials) / (max(t.ended for t in trials) - min(t.started for t in trials))

    return {"trials a second, two workers / one": trials_a_second(2) / trials_a_second(1)}


def scale(data: Path, out: Path) -> dict[str, float]:
    """The default trial on ten times CLINC150, without embedding, which costs the same a row.

    More rows are noisy copies of the training rows. More classes cut each class in ten.
    """
    cached = CachedEmbedder(open_embedder(DEFAULT_EMBEDDER), Workspace(out).embeddings)
    splits = splits_of(*folds(data, "clinc150", out))
    problem = make_problem(splits, [cached], Objective.EER)
    larger = {
        "rows": replace(problem, train=_noisy_copies(problem.train)),
        "classes": replace(
            problem,
            classes=tuple(map(str, range(10 * problem.n_classes))),
            train=_with_classes_cut(problem.train),
            validation=_with_classes_cut(problem.validation),
        ),
    }
    usual = _cost(problem)
    return {
        f"ten times the {what}: {resource}": ratio
        for what, each in larger.items()
        for resource, ratio in zip(("CPU time", "memory"), _cost(each) / usual, strict=True)
    }


def _noisy_copies(rows: Rows) -> Rows:
    copies, rng = rows[np.tile(np.arange(len(rows)), 10)], np.random.default_rng(0)
    noise = 0.02 * rng.standard_normal(copies.inputs.vectors.shape, dtype=np.float32)
    texts = [f"{text} {number}" for number, text in enumerate(copies.inputs.texts)]
    return Rows(Inputs(texts, unit_length(copies.inputs.vectors + noise), texts), copies.labels)


def _with_classes_cut(rows: Rows) -> Rows:
    labels = np.where(rows.is_oos, rows.labels, 10 * rows.labels + np.arange(len(rows)) % 10)
    return Rows(rows.inputs, labels)


def _cost(problem: Problem) -> Floats:
    tracemalloc.start()
    start = time.process_time()
    run_trial(Fusion(), problem, seed=0)
    seconds, (_, peak) = time.process_time() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return np.array([seconds, peak])
