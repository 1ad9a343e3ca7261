"""The comparison of Pinhanez and Cavalin: python -m benchmarks.first_paper DATA

For each embedder and set, each method's figures on the rows that picked it and on fresh rows.
"""

from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import INTENT_SETS, folds
from oos_search import api
from oos_search.ray_backend.local import running_ray
from oos_trainers.features.defaults import DEFAULT_EMBEDDER

USE_DISTILLATION = "sentence-transformers/distiluse-base-multilingual-cased-v1"
METHODS = ("softmax", "max", "one-hot-distance", "word-graph")
RATES = ("eer", "far", "iser")


def sweep(out: Path, **options: Any) -> list[dict[str, Any]]:
    return api.sweep("encodings", workspace=out, quiet=True, **options).table


def comparison(table: pd.DataFrame) -> pd.DataFrame:
    """One run's rows. Like the paper's, an R(N) row takes each rate's minimum over all N."""
    rows = {}
    for method, group in table.groupby("method", sort=False):
        least = {rate: group.loc[group[f"{rate}_min"].idxmin()] for rate in RATES}
        rows[method] = {
            "mean eer": group.eer_mean.mean(),
            **{f"picked {rate}": row[f"{rate}_min"] for rate, row in least.items()},
            **{f"fresh {rate}": row[f"{rate}_fresh"] for rate, row in least.items()},
        }
    return pd.DataFrame(rows).T


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(INTENT_SETS), multiple=True, default=INTENT_SETS)
@click.option(
    "--embedder", "embedders", multiple=True, default=[DEFAULT_EMBEDDER, USE_DISTILLATION]
)
@click.option("--trained", default=5, help="Encodings for each N and fold of HINT3.")
@click.option("--trained-clinc", default=1, help="The same for CLINC150.")
def main(
    data: Path, out: Path, sets: list[str], embedders: list[str], trained: int, trained_clinc: int
) -> None:
    with running_ray(cpus=None):
        for embedder in embedders:
            for name in sets:
                runs = []
                for fold, files in enumerate(folds(data, name, out)):
                    count = trained_clinc if name == "clinc150" else trained
                    options = {"embedder": embedder, "trained": count, "seed": fold}
                    key = {"sweep": "encodings", "set": name, **options}
                    # The paper's CES costs ten trainings, and the paper runs it on one small set.
                    methods = METHODS if name == "clinc150" else (*METHODS, "ces")
                    run = partial(sweep, out, method=methods, **files, **options)
                    table = remembered(out, key, run)
                    runs.append(comparison(pd.DataFrame(table)))
                click.echo(f"\n{embedder}, {name}\n{(sum(runs) / len(runs)).round(3).to_string()}")


if __name__ == "__main__":
    main()
