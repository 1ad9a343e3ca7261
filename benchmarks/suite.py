"""Searches on the suite, and what each part adds: python -m benchmarks.suite DATA

A ratio is test EER over that of release d0bafe0, by the geometric mean over the sets.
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
from oos_search.lifecycle.runner import WORKER_IMPORTS
from oos_search.ray_backend.local import running_ray
from oos_trainers.features.defaults import usual_embedder

RELEASED_EER = {
    "with validation rows": (0.227, 0.063, 0.130, 0.157, 0.133, 0.260),
    "on day one": (0.259, 0.110, 0.171, 0.235, 0.153, 0.452),
}
"""The test EER of release d0bafe0 on each set: its default preset, and `fast` on day one."""

ESTIMATORS = {"one-hot codes": {"encoding": "one-hot"}, "class means": {}}
SEARCHES: dict[str, dict[str, Any]] = {
    "embedders": {"trials": 2},
    "portfolio": {"trials": 6},
    "balanced": {},
    "fast": {"preset": "fast"},
    "best": {"preset": "best"},
    "day one": {"validation": None},
}


def measure(files: dict[str, Path], out: Path, part: str) -> dict[str, Any]:
    if part in SEARCHES:
        result = search(out, name=f"suite-{time.time_ns()}", **files | SEARCHES[part])
        return result["test"] | {
            "seconds": result["seconds"],
            "validation_eer": result["validation"]["eer"],
        }
    splits = splits_of(files)
    params = {"embedder": usual_embedder(splits.is_english), "method_params": ESTIMATORS[part]}
    model = fit(splits.train, splits.validation, out, **params)
    return scores(model, splits.test).rates(model.threshold).rates()


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--part", "parts", type=click.Choice([*ESTIMATORS, *SEARCHES]), multiple=True)
def main(data: Path, out: Path, parts: list[str]) -> None:
    tables = {}
    with running_ray(cpus=None, preload=WORKER_IMPORTS):
        for part in parts or [*ESTIMATORS, *SEARCHES]:
            table = tables[part] = pd.DataFrame(
                remembered(out, {"suite": name, "part": part}, partial(measure, files, out, part))
                for name in SUITE
                for files in folds(data, name, out)
            ).set_index(pd.Index(SUITE))
            released = RELEASED_EER["on day one" if part == "day one" else "with validation rows"]
            click.echo(f"{part}: ratio {gmean(table.eer / list(released)):.3f}")
            shown = table.filter(["eer", "iser", "macro_f1", "far", "frr", "seconds"])
            click.echo(shown.T.round(3).to_string())
    if {"embedders", "balanced"} <= set(tables):
        click.echo(
            "The winner's lead over the default trial, on the rows that picked it and on test:"
        )
        rates = ["validation_eer", "eer"]
        leads = tables["embedders"][rates] - tables["balanced"][rates]
        click.echo(leads.T.assign(mean=leads.mean()).round(3).to_string())


if __name__ == "__main__":
    main()
