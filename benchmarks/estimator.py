"""The estimator beside searches on the same rows: python -m benchmarks.estimator DATA

Each runs in a new process, with no cached embedding.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import pandas as pd

import oos_trainers
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import folds
from benchmarks.speed.timing import run_command, wall_seconds


def estimator_eer(files: dict[str, Path]) -> float:
    train, validation, test = (pd.read_csv(file, keep_default_na=False) for file in files.values())
    rows = pd.concat([train, validation])
    model = oos_trainers.OpenSetClassifier().fit(rows.text, rows.label).model_
    return float(model.score(test.text, test.label).curve.eer())


def measure(files: dict[str, Path]) -> dict[str, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        seconds, eer = wall_seconds(lambda: process.submit(estimator_eer, files).result())
    with tempfile.TemporaryDirectory() as root:
        fast, _ = wall_seconds(partial(run_command, files, Path(root), "launch", "--preset=fast"))
        searched = run_command(files, Path(root), "launch")["test"]["eer"]
    return {"EER": eer, "the default search's": searched, "time / fast": seconds / fast}


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    table = {
        name: remembered(out, {"estimator": name}, partial(measure, *folds(data, name, out)))
        for name in ("finance", "banking")
    }
    click.echo(pd.DataFrame(table).round(3).to_string())


if __name__ == "__main__":
    main()
