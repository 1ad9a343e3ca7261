"""Whole searches on the intent sets, one method at a time: python -m benchmarks.searches DATA"""

from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

import oos_search
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import HINT3, INTENT_SETS, folds
from oos_search.local_ray import running_ray
from oos_search.presets import DEFAULT_EMBEDDER


def search(out: Path, **options: Any) -> dict[str, Any]:
    result = oos_search.launch(workspace=out, quiet=True, **options)
    return result.model_dump(mode="json", include={"test", "best", "trials"})


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(INTENT_SETS), multiple=True, default=HINT3)
@click.option("--method", "methods", multiple=True, default=["softmax", "random-encoding", "ces"])
@click.option("--embedder", default=DEFAULT_EMBEDDER)
@click.option("--trials", default=16)
@click.option("--time-budget")
def main(data: Path, out: Path, sets: list[str], methods: list[str], **options: Any) -> None:
    rows, options = [], {name: value for name, value in options.items() if value}
    with running_ray(cpus=None):
        for name in sets:
            for method in methods:
                for fold, files in enumerate(folds(data, name)):
                    key = {"set": name, "method": method, "fold": fold, **options}
                    run = partial(search, out, method=method, **files, **options)
                    rows.append(key | remembered(out, key, run)["test"])
    means = pd.DataFrame(rows).groupby(["set", "method"], sort=False)[["eer", "far", "frr", "iser"]]
    click.echo(means.mean().round(3).to_string())


if __name__ == "__main__":
    main()
