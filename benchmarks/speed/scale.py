"""The default method on ten times CLINC150. Embedding is left out: it costs the same a row."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.fitting import embedded, splits_of
from benchmarks.protocols import folds
from benchmarks.speed.timing import cpu_seconds
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.methods.fusion import Fusion
from oos_trainers.training.problem import Problem


def cost(problem: Problem) -> np.ndarray:
    tracemalloc.start()
    seconds, _ = cpu_seconds(lambda: next(Fusion().candidates(problem, seed=0)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return np.array([seconds, peak])


def scale(data: Path, out: Path) -> dict[str, float]:
    """More rows are noisy copies of the training rows. More classes cut each class in ten."""
    problem, _ = embedded(splits_of(*folds(data, "clinc150", out)), out)
    train, rng = problem.train, np.random.default_rng(0)
    copies = train[np.tile(np.arange(len(train)), 10)]
    noise = 0.02 * rng.standard_normal(copies.inputs.vectors.shape, dtype=np.float32)
    texts = [f"{text} {number}" for number, text in enumerate(copies.inputs.texts)]
    copies = Rows(Inputs(texts, unit_length(copies.inputs.vectors + noise), texts), copies.labels)

    def cut(rows: Rows) -> Rows:
        labels = np.where(rows.is_oos, rows.labels, 10 * rows.labels + np.arange(len(rows)) % 10)
        return Rows(rows.inputs, labels)

    names = tuple(map(str, range(10 * problem.n_classes)))
    larger = {
        "rows": replace(problem, train=copies),
        "classes": replace(
            problem, classes=names, train=cut(train), validation=cut(problem.validation)
        ),
    }
    usual = cost(problem)
    return {
        f"ten times the {what}: {resource}": ratio
        for what, each in larger.items()
        for resource, ratio in zip(("time", "memory"), cost(each) / usual, strict=True)
    }
