"""Chooses the portfolio, and checks it by leaving each set out: python -m benchmarks.portfolio DATA

It reads no test row. Each set of the suite gives two tasks: learn the training rows and measure on
the validation rows; and learn half of the validation rows too, but only every second one of their
out-of-scope topics, and measure on the other half.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import click
import pandas as pd
from scipy.stats import gmean

from benchmarks.fitting import splits_of
from benchmarks.ledger import data_argument, out_option
from benchmarks.protocols import SUITE, folds
from oos_search.settings.presets import PRESETS
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import clean
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedding import embed_examples, open_embedder
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.ensemble import Scale, mean_output
from oos_trainers.model_selection.ensemble import scale_of
from oos_trainers.model_selection.problems import make_problem
from oos_trainers.model_selection.splits import split
from oos_trainers.training.problem import Problem

SIZE = 3
GRID = [
    {"spelling_share": share, "sharpness": gamma, "smoothing": ridge, "each_alone": each_alone}
    for (share, each_alone), (gamma, ridge) in product(
        ((0.1, False), (0.6, False), (1.0, False), (0.1, True), (0.4, True)),
        ((0.4, 0.05), (0.8, 0.1), (1.5, 0.2)),
    )
]
"""With `each_alone`, an entry stands for one trial on each embedder."""

Task = tuple[Problem, Rows]
Members = list[tuple[LabelledScores, Scale]]
"""Each trial's scores on the fresh rows, and the scale that it would have in an ensemble."""


def tasks(data: Path, name: str, out: Path) -> Iterator[Task]:
    [files] = folds(data, name, out)
    splits, table = splits_of(files), pd.read_csv(files["validation"], keep_default_na=False)
    new_topics = sorted(set(table.true_class[table.label == "oos"]))[1::2]
    unknown = set(table.text[table.true_class.isin(new_topics)])
    preset = PRESETS["balanced"]
    sources = (preset.english_embedders if splits.is_english else preset.other_embedders)[:2]
    cached = [CachedEmbedder(open_embedder(each), Workspace(out).embeddings) for each in sources]
    day_one = split(splits.train, with_test=False)
    half = split(splits.train, [r for r in splits.validation[::2] if r.text not in unknown])
    for learnt, fresh in ((day_one, splits.validation), (half, splits.validation[1::2])):
        problem = make_problem(learnt, cached, Objective.EER)
        measured = embed_examples(fresh, splits.classes, cached, clean)
        yield problem, measured


def fresh_scores(task: Task, each_alone: bool = False, **params: Any) -> Members:
    problem, fresh = task
    views = range(len(fresh.inputs.widths)) if each_alone else [None]
    methods = (Fusion(**params, only_embedder=view) for view in views)
    candidates = (next(method.candidates(problem, seed=0)) for method in methods)
    return [(each.classifier.score(fresh), scale_of(each.scores)) for each in candidates]


def loss(members: Members) -> float:
    scores, scales = zip(*members, strict=True)
    outputs = (DetectorOutput(each.class_scores, each.oos_score) for each in scores)
    return mean_output(outputs, scales).against(scores[0].labels).loss(Objective.EER)


def relative_loss(chosen: list[int], scores: list[list[Members]]) -> float:
    """The geometric mean, over tasks, of the loss of some settings over that of the default."""
    return gmean([loss([m for n in chosen for m in task[n]]) / loss(task[-1]) for task in scores])


def greedy(scores: list[list[Members]]) -> list[int]:
    chosen = [-1]
    for _ in range(SIZE - 1):
        chosen.append(min(range(len(GRID)), key=lambda n: relative_loss([*chosen, n], scores)))
    return chosen


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    scores = {
        name: [[fresh_scores(task, **p) for p in [*GRID, {}]] for task in tasks(data, name, out)]
        for name in SUITE
    }
    for name in SUITE:
        others = [task for other in SUITE if other != name for task in scores[other]]
        click.echo(f"{name}, left out: {relative_loss(greedy(others), scores[name]):.3f}")
    for index in greedy([task for each in scores.values() for task in each])[1:]:
        click.echo(GRID[index])


if __name__ == "__main__":
    main()
