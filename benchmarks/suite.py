"""Searches on the suite, beside plain baselines: python -m benchmarks.suite DATA

`softmax`, `knn` and `fusion` are the estimator, with the embedder of `fast`. `fusion` is a search's
default trial. The other parts are presets. On day one, there are only the training rows.

A ratio is test EER over a baseline's on the same rows, by the geometric mean over the sets.
"""

import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd
from scipy.stats import gmean

from benchmarks.fitting import fit, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import SUITE, folds
from benchmarks.searches import search
from oos_search.ray_backend.local import running_ray
from oos_search.settings.presets import PRESETS
from oos_trainers.features.defaults import usual_embedder

BASELINES = ("softmax", "knn")
PARTS = ("fusion", *PRESETS)
PARTS_BY_ROWS = {"validation": PARTS, "day-one": ("fusion", "balanced", "best")}


def measure(files: dict[str, Path], out: Path, rows: str, part: str) -> dict[str, Any]:
    is_day_one = rows == "day-one"
    if part in PRESETS:
        given = files | {"validation": None} if is_day_one else files
        result = search(out, name=f"suite-{time.time_ns()}", preset=part, **given)
        return result["test"] | {
            "seconds": result["seconds"],
            "new topics": result["new_topics"]["eer"],
            "frozen eer": result["frozen"]["eer"],
            "frozen iser": result["frozen"]["iser"],
            "best target": min(result["targets"], key=result["targets"].get, default=None),
            "tuned encoders": len(result["shipped"]),
            "seconds saved": result["seconds_saved"],
        }
    splits = splits_of(files)
    validation = [] if is_day_one else splits.validation
    embedder = usual_embedder(splits.is_english)
    model = fit(splits.train, validation, out, method=part, embedder=embedder)
    return scores(model, splits.test).rates(model.threshold).rates()


def by_set(data: Path, out: Path, rows: str, part: str) -> pd.DataFrame:
    results = (
        remembered(out, key, partial(measure, files, out, rows, part))
        for name in SUITE
        for files in folds(data, name, out)
        for key in [{"suite": name, "rows": rows, "part": part}]
    )
    return pd.DataFrame(results, SUITE).drop(
        columns=["auroc", "pooled_f1", "rows", "oos_rows", "intervals"], errors="ignore"
    )


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--rows", "kinds", type=click.Choice(PARTS_BY_ROWS), multiple=True)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True)
def main(data: Path, out: Path, kinds: list[str], parts: list[str]) -> None:
    with running_ray(cpus=None):
        for rows in kinds or PARTS_BY_ROWS:
            baselines = {name: by_set(data, out, rows, name) for name in BASELINES}
            for part in (*BASELINES, *(parts or PARTS_BY_ROWS[rows])):
                table = by_set(data, out, rows, part)
                ratios = (f"{gmean(table.eer / b.eer):.3f} of {n}'s" for n, b in baselines.items())
                click.echo(f"\n{rows}, {part}: EER is {', '.join(ratios)}")
                click.echo(table.T.round(3).to_string())


if __name__ == "__main__":
    main()
