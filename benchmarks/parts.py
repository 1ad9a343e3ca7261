"""What each part adds, and whether --max-frr holds: python -m benchmarks.parts DATA"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.direct import embedded, fitted, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import INTENT_SETS, folds
from oos_search.settings.presets import PRESETS
from oos_trainers.methods import METHODS
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics import Scored
from oos_trainers.problem import Problem
from oos_trainers.promise import Promise
from oos_trainers.rows import Rows
from oos_trainers.text import digests

MARGIN_ALONE = Fusion(spelling_share=0, code_weight=0, neighbour_weight=0)


def training_rows_alone(problem: Problem) -> Problem:
    """Some of them set the scales, as validation rows otherwise do. All are still learnt."""
    is_spare = np.arange(len(problem.train)) % 4 == 3
    is_spare[np.unique(problem.train.labels, return_index=True)[1]] = False
    return replace(problem, train=problem.train[~is_spare], validation=problem.train[is_spare])


def in_scope_rows_alone(problem: Problem) -> Problem:
    return replace(problem, validation=problem.validation[~problem.validation.is_oos])


def everything(problem: Problem) -> Problem:
    return problem


PARTS = {
    "knn": (METHODS["knn"](), everything, "balanced"),
    "mahalanobis": (METHODS["mahalanobis"](), everything, "balanced"),
    "the head on training rows": (MARGIN_ALONE, training_rows_alone, "balanced"),
    "+ three scores": (Fusion(spelling_share=0), training_rows_alone, "balanced"),
    "+ n-grams": (Fusion(), training_rows_alone, "balanced"),
    "+ in-scope validation rows": (Fusion(), in_scope_rows_alone, "balanced"),
    "+ out-of-scope rows": (Fusion(), everything, "balanced"),
    "+ a second embedder": (Fusion(), everything, "best"),
    "fine-tune": (METHODS["fine-tune"](), everything, "balanced"),
}


def measure(files: dict[str, Path], out: Path, part: str) -> dict[str, float]:
    method, cut_down, preset = PARTS[part]
    problem, test = embedded(splits_of(files), out, PRESETS[preset].embedders)
    [classifier] = method.fit(cut_down(problem), seed=0)
    scored = classifier.score(test)
    return {
        "eer": float(scored.curve.eer()),
        "iser": float(scored.mislabelled.mean()),
        "eer without twins": float(scored[~has_twin(test, problem)].curve.eer()),
    }


def has_twin(test: Rows, problem: Problem) -> np.ndarray:
    seen = digests((problem.train + problem.validation).inputs.texts)
    return np.isin(digests(test.inputs.texts), seen)


def kept_frr(data: Path, out: Path) -> list[float]:
    """Fifty times, a tenth of CLINC150's in-scope test rows calibrates and the rest measures."""
    problem, test = embedded(splits_of(*folds(data, "clinc150", out)), out)
    scored: Scored = fitted(Fusion(), problem).score(test[~test.is_oos])
    orders = (np.random.default_rng(seed).permutation(len(scored.labels)) for seed in range(50))
    cuts = (np.split(order, [len(order) // 10]) for order in orders)
    promise = Promise("frr", 0.05)
    return [
        float(np.mean(scored.oos_score[rest] > promise.threshold(scored[few])))
        for few, rest in cuts
    ]


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(INTENT_SETS), multiple=True, default=INTENT_SETS)
@click.option("--without", type=click.Choice(PARTS), multiple=True)
def main(data: Path, out: Path, sets: list[str], without: list[str]) -> None:
    rows = [
        key | remembered(out, key, partial(measure, files, out, part))
        for name in sets
        for part in PARTS
        if part not in without
        for fold, files in enumerate(folds(data, name, out))
        for key in [{"part": part, "set": name, "fold": fold}]
    ]
    table = (
        pd.DataFrame(rows).drop(columns="fold").pivot_table(index="part", columns="set", sort=False)
    )
    click.echo(table.round(3).to_string())
    if "clinc150" in sets:
        rates = pd.Series(remembered(out, {"max-frr": 0.05}, partial(kept_frr, data, out)))
        click.echo(f"--max-frr 0.05: {rates.describe().round(4).to_dict()}")


if __name__ == "__main__":
    main()
