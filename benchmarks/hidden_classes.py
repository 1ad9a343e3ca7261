"""The default method, with classes hidden: python -m benchmarks.hidden_classes DATA"""

from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.documents import documents, write_sides
from benchmarks.fitting import fit, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from oos_trainers.methods.names import DEFAULT_METHOD
from oos_trainers.model_selection.splits import Splits

SETS = ("banking77", "stackoverflow", "20newsgroups")


def files(data: Path, out: Path, name: str) -> dict[str, Path]:
    if name == "20newsgroups":
        texts = documents(data, name)
        return write_sides(texts, texts, out / "documents" / name)
    sides = {"data": "train", "validation": "dev", "test": "test"}
    return {side: data / name / f"{stem}.tsv" for side, stem in sides.items()}


def measure(splits: Splits, out: Path, key: dict[str, Any]) -> dict[str, Any]:
    order = np.random.default_rng(key["draw"]).permutation(splits.classes)
    known = set(order[: round(len(order) * key["known"] / 100)])
    sides = ([r for r in side if r.label in known] for side in (splits.train, splits.validation))
    model = fit(*sides, out, method=key["method"])
    return scores(model, splits.test).rates(model.threshold).rates()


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
        splits = splits_of(files(data, out, name))
        for known in shares:
            for draw in range(draws):
                key = {"hidden": name, "known": known, "draw": draw, "method": method}
                rows.append(key | remembered(out, key, partial(measure, splits, out, key)))
    table = pd.DataFrame(rows).groupby(["hidden", "known"], sort=False)[["macro_f1", "far", "frr"]]
    click.echo(table.agg(with_interval).to_string())


if __name__ == "__main__":
    main()
