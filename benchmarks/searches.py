"""Whole searches on the intent sets: python -m benchmarks.searches DATA"""

import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import oos_search
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import INTENT_SETS, folds
from oos_search.lifecycle.runner import WORKER_IMPORTS
from oos_search.ray_backend.local import running_ray
from oos_search.settings.presets import PRESETS


def search(out: Path, **options: Any) -> dict[str, Any]:
    start = time.perf_counter()
    result = oos_search.launch(workspace=out, quiet=True, **options)
    kept = result.model_dump(
        mode="json", include={"validation", "test", "new_topics", "best", "trials"}
    )
    return kept | {"seconds": time.perf_counter() - start}


def over_folds(results: list[dict[str, Any]]) -> dict[str, Any]:
    """The folds measure on different rows, so the mean's interval is narrower than theirs."""
    row = {}
    for rate in ("eer", "far", "frr", "iser"):
        widths = [np.ptp(result["test"]["intervals"][rate]) / 2 for result in results]
        mean = np.mean([result["test"][rate] for result in results])
        row[rate] = f"{mean:.3f} ± {np.linalg.norm(widths) / len(results):.3f}"
    return row | {
        "winners": [f"{r['best']['method']} {r['best']['trial']}" for r in results],
        "trials": [sum(result["trials"].values()) for result in results],
    }


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(INTENT_SETS), multiple=True, default=INTENT_SETS)
@click.option("--preset", type=click.Choice(PRESETS))
@click.option("--method")
@click.option("--trials", type=int)
@click.option("--time-budget")
def main(data: Path, out: Path, sets: list[str], **options: Any) -> None:
    options = {name: value for name, value in options.items() if value}
    table = {}
    with running_ray(cpus=None, preload=WORKER_IMPORTS):
        for name in sets:
            results = []
            for fold, files in enumerate(folds(data, name, out)):
                # A name for each, or the second fold's model would challenge the first's.
                run = partial(search, out, name=f"{name}-{time.time_ns()}", **files, **options)
                results.append(remembered(out, {"set": name, "fold": fold, **options}, run))
            table[name] = over_folds(results)
    click.echo(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    main()
