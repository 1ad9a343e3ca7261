"""The loop from day one through two queues: python -m benchmarks.loop DATA

A model learns the training rows alone. One set of real texts is its traffic, and gives the queues
their labels. The other measures its true error rates.

`searches` runs `launch` and `review` as a user does, on HINT3, with each half as the traffic.
`draws` runs the estimator's fit, on every set. It pools the real texts, and cuts them at random
again and again, to see how often the intervals of `live` hold the truth.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import click
import numpy as np
import pandas as pd

import oos_search
from benchmarks.fitting import fit_splits, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import HINT3, SUITE, folds
from benchmarks.traffic import day_one
from oos_search.commands.review import review
from oos_search.data.reading import Reader
from oos_search.data.spreadsheet import unguarded
from oos_search.ray_backend.local import running_ray
from oos_search.registry.catalogue import ModelCatalogue
from oos_trainers.calibration.live import live_rates
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.merging import merged
from oos_trainers.model_selection.splits import Splits, split
from oos_trainers.traffic.label_queue import label_queue
from oos_trainers.traffic.scored import ScoredTraffic

QUEUES, QUEUE_SIZE, DRAWS = 2, 50, 6
Figures = dict[str, float]


def figures(model: Model, test: list[Example], queues: int) -> Figures:
    true = scores(model, test).rates(model.threshold).rates()
    found = {name: true[name] for name in ("eer", "far", "frr")}
    found |= {"queues": queues, "the worse": max(true["far"], true["frr"])}
    if live := live_rates(model.fitted):
        rates = [(getattr(live, n), true[n], *live.intervals[n]) for n in ("far", "frr")]
        found["live is off by"] = np.mean([abs(said - truth) for said, truth, _, _ in rates])
        found["its interval holds"] = np.mean(
            [low <= truth <= high for _, truth, low, high in rates]
        )
    return found


def searched(files: dict[str, Path], out: Path) -> Iterator[Figures]:
    name, splits, flags = f"loop-{time.time_ns()}", splits_of(files), {}
    label_of = {row.text: row.label or "oos" for row in splits.validation}
    for queues in range(QUEUES + 1):
        if queues:
            path = review(
                ModelCatalogue(out), name, Reader(), str(files["validation"]), QUEUE_SIZE, None
            ).queue
            queue = pd.read_csv(path, keep_default_na=False)
            queue.assign(label=queue.text.map(unguarded).map(label_of)).to_csv(path, index=False)
            flags = {"reviewed": path}
        oos_search.launch(files["data"], name=name, workspace=out, quiet=True, **flags)
        champion = with_cache(oos_search.load(name, workspace=out), out / "embeddings")
        yield figures(champion, splits.test, queues)


def drawn(files: dict[str, Path], out: Path) -> Iterator[Figures]:
    given = splits_of(files)
    first, real = day_one(given, out), given.validation + given.test
    for seed in range(DRAWS):
        Random(seed).shuffle(real)
        traffic, test = real[: len(real) // 2], real[len(real) // 2 :]
        for queues, model in enumerate([first, *after_queues(first, given, traffic, out)]):
            yield figures(model, test, queues)


def queued(model: Model, traffic: list[Example]) -> list[Example]:
    """The model's queue, filled with the traffic's own labels."""
    row_of, scored = {row.text: row for row in traffic}, ScoredTraffic.of(model, texts_of(traffic))
    return [
        replace(
            row_of[scored.inputs.texts[each.position]],
            side=None,
            origin=Origin.DRAWN if each.is_drawn_at_random else Origin.CHOSEN,
        )
        for each in label_queue(scored, model.fitted, QUEUE_SIZE)
    ]


def after_queues(model: Model, given: Splits, traffic: list[Example], out: Path) -> Iterator[Model]:
    files, rows = (
        replace(
            split(given.train, with_test=False),
            traffic=texts_of(traffic),
            is_english=given.is_english,
        ),
        [],
    )
    for _ in range(QUEUES):
        rows += queued(model, traffic)
        yield (model := fit_splits(merged(files, rows), out))


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--part", "parts", type=click.Choice(["searches", "draws"]), multiple=True)
def main(data: Path, out: Path, parts: list[str]) -> None:
    def kept(part: str, name: str, fold: int, run: partial[Iterator[Figures]]) -> pd.DataFrame:
        rows = remembered(out, {"loop": part, "set": name, "fold": fold}, lambda: list(run()))
        return pd.DataFrame(rows).assign(
            sets="HINT3" if name in HINT3 else "suite", set=name, fold=fold
        )

    for part in parts or ("searches", "draws"):
        if part == "searches":
            with running_ray(cpus=None):
                tables = [
                    kept(part, name, fold, partial(searched, files, out))
                    for name in HINT3
                    for fold, files in enumerate(folds(data, name, out))
                ]
        else:
            tables = [
                kept(part, name, 0, partial(drawn, folds(data, name, out)[0], out))
                for name in (*HINT3, *SUITE)
            ]
        table = pd.concat(tables)
        for by in (["set", "fold", "queues"], ["sets", "queues"]):
            click.echo(table.groupby(by).mean(numeric_only=True).round(3).to_string())


if __name__ == "__main__":
    main()
