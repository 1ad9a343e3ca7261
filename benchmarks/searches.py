"""Whole searches on the intent sets: python -m benchmarks.searches DATA"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import oos_search
from benchmarks.fitting import scores
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import INTENT_SETS, folds
from oos_search.data.reading import Reader
from oos_search.ray_backend.local import running_ray
from oos_search.settings.presets import PRESETS
from oos_search.workspace.layout import Workspace
from oos_trainers import load
from oos_trainers.heads.tuned import Tuned
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.model import with_cache


def search(out: Path, **options: Any) -> dict[str, Any]:
    start = time.perf_counter()
    result = oos_search.launch(workspace=out, quiet=True, **options)
    seconds = time.perf_counter() - start
    fields = {"validation", "test", "new_topics", "best", "trials", "seconds_saved"}
    return result.model_dump(mode="json", include=fields) | {
        "seconds": seconds,
        "targets": {each.choice: each.metrics["loss"] for each in result.tuning_targets},
        "shipped": [each.params["target"] for each in result.ensemble if "target" in each.params],
        "frozen": _without_tuning(result.model.path, out, options),
    }


def _without_tuning(folder: Path, out: Path, options: dict[str, Any]) -> dict[str, float] | None:
    """The test rates of the same model's frozen members alone."""
    model = with_cache(load(folder), Workspace(out).embeddings)
    members = zip(*vars(model.fitted.ensemble).values(), strict=True)
    frozen = [each for each in members if not isinstance(each[0].head, Tuned)]
    if not (frozen and "test" in options):
        return None
    fitted = replace(model.fitted, ensemble=Ensemble(*zip(*frozen, strict=True)))
    rows = Reader().read(str(options["test"])).examples
    return scores(replace(model, fitted=fitted), rows).rates(model.threshold).rates()


def over_folds(results: list[dict[str, Any]]) -> dict[str, Any]:
    """The folds measure on different rows, so the mean's interval is narrower than theirs."""
    row = {}
    for rate in ("eer", "far", "frr", "iser"):
        widths = [np.ptp(result["test"]["intervals"][rate]) / 2 for result in results]
        mean = np.mean([result["test"][rate] for result in results])
        row[rate] = f"{mean:.3f} ± {np.linalg.norm(widths) / len(results):.3f}"
    return row | {
        "winners": [f"{r['best']['method']} {r['best']['trial']}" for r in results],
        "frozen eer": [r["frozen"] and round(r["frozen"]["eer"], 3) for r in results],
        "tuned toward": [result["shipped"] for result in results],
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
    with running_ray(cpus=None):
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
