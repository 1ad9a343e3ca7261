"""The default method, with classes hidden: python -m benchmarks.hidden_classes DATA"""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.direct import embedded, fitted, splits_of
from benchmarks.documents import documents, write_sides
from benchmarks.ledger import data_argument, out_option, remembered
from oos_search.settings.presets import DEFAULT_METHOD
from oos_trainers.methods import METHODS
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows

SETS = ("banking77", "stackoverflow", "20newsgroups")


def files(data: Path, out: Path, name: str) -> dict[str, Path]:
    if name == "20newsgroups":
        texts = documents(data, name)
        return write_sides(texts, texts, out / "documents" / name)
    sides = {"data": "train", "validation": "dev", "test": "test"}
    return {side: data / name / f"{stem}.tsv" for side, stem in sides.items()}


def measure(whole: Callable[[], tuple[Problem, Rows]], key: dict[str, Any]) -> dict[str, Any]:
    problem, test = whole()
    order = np.random.default_rng(key["draw"]).permutation(problem.n_classes)
    known = np.sort(order[: round(problem.n_classes * key["known"] / 100)])
    model = fitted(METHODS[key["method"]](), problem.knowing_only(known))
    return asdict(model.score(test.knowing_only(known)).rates(model.threshold))


def with_interval(draws: pd.Series) -> str:
    return f"{draws.mean():.3f} ± {draws.sem() * stats.t.ppf(0.975, len(draws) - 1):.3f}"


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(SETS), multiple=True, default=SETS)
@click.option("--known", "shares", type=int, multiple=True, default=[25, 50, 75])
@click.option("--method", default=DEFAULT_METHOD)
@click.option("--draws", default=5)
def main(
    data: Path, out: Path, sets: list[str], shares: list[int], method: str, draws: int
) -> None:
    rows = []
    for name in sets:
        whole = cache(lambda name=name: embedded(splits_of(files(data, out, name)), out))
        for known in shares:
            for draw in range(draws):
                key = {"hidden": name, "known": known, "draw": draw, "method": method}
                rows.append(key | remembered(out, key, partial(measure, whole, key)))
    table = pd.DataFrame(rows).groupby(["hidden", "known"], sort=False)[["macro_f1", "far", "frr"]]
    click.echo(table.agg(with_interval).to_string())


if __name__ == "__main__":
    main()
