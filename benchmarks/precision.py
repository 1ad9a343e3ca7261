"""Whether precision is held, and `sure` is true: python -m benchmarks.precision DATA

loop      HINT3's loop with two queues of 50, on random cuts of the real texts
stand-in  a file of traffic with a model's labels; with tracer-llm installed, beside TRACER
signs     the hard cases, and what the signs of doubt cost on HINT3's halves A
"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from random import Random
from unittest.mock import patch

import click
import numpy as np
import pandas as pd

from benchmarks.fitting import fit, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.loop import after_queues
from benchmarks.protocols import HINT3, folds
from benchmarks.reading import ROOT
from benchmarks.traffic import day_one
from oos_search.data.reading import Reader
from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.live import live_rates
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.core.text import clean
from oos_trainers.features.embedding import embed
from oos_trainers.model.model import Model

DRAWS, CUTS, PRECISION = 12, 3, 0.8
HARD = "declining refusals negated-requests self-corrections question-vs-action quoted-commands"
Rows = list[dict[str, float]]


def sure_and_right(model: Model, rows: list[Example]) -> tuple[np.ndarray, np.ndarray]:
    answers = model.predict(texts_of(rows), top_k=1)
    is_right = [answer.label == row.label for answer, row in zip(answers, rows, strict=True)]
    return np.array([answer.sure for answer in answers]), np.array(is_right)


def in_the_loop(files: dict[str, Path], out: Path) -> Rows:
    given, found = splits_of(files), []
    first, real = day_one(given, out), given.validation + given.test
    for seed in range(DRAWS):
        Random(seed).shuffle(real)
        traffic, test = real[: len(real) // 2], real[len(real) // 2 :]
        *_, model = after_queues(first, given, traffic, out)
        fitted, live = model.fitted, live_rates(model.fitted)
        true, (low, high) = scores(model, test).rates(model.threshold), live.intervals["precision"]
        is_sure, is_right = sure_and_right(model, test)
        decision = Goal(min_precision=PRECISION, earlier=fitted).fit(
            fitted.left_out, fitted.classes
        )
        held = scores(replace(model, fitted=replace(fitted, decision=decision)), test)
        precision, is_held = (
            held.rates(decision.threshold).precision,
            decision.precision_point.is_held,
        )
        is_kept = held.is_right(decision.threshold)[~held.is_oos]
        found.append(
            {
                "true precision": true.precision,
                "live is off by": abs(live.precision - true.precision),
                "its interval holds": low <= true.precision <= high,
                "sure": is_sure.mean(),
                "right, of the sure": is_right[is_sure].mean() if is_sure.any() else np.nan,
                "called held": is_held,
                "then at least .77": precision >= PRECISION - 0.03 if is_held else np.nan,
                "requests with their label": is_kept.mean() if is_held else np.nan,
            }
        )
    return found


def standing_in(data: Path, name: str, aim: float, out: Path) -> Rows:
    is_banking, found = name == "banking77", []
    file = data / "banking77/train.tsv" if is_banking else data / f"model-labelled/{name}.csv"
    for cut in range(CUTS):
        Random(cut).shuffle(rows := Reader().read(str(file)).examples)
        size = 1500 if is_banking else 2 * len(rows) // 3
        later = Reader().read(str(file.with_stem("test"))).examples if is_banking else rows[size:]
        model = fit(rows[:size], [], out, min_precision=aim, data_is_traffic=True)
        is_sure, is_right = sure_and_right(model, later)
        found.append({"sure": is_sure.mean(), "agreement": is_right[is_sure].mean()})
        if find_spec("tracer") and cut == 0:  # It takes minutes.
            found[-1] |= with_tracer(model, rows[:size], later, aim)
    return found


def with_tracer(model: Model, rows: list[Example], later: list[Example], aim: float) -> dict:
    import tracer

    learnt, asked = (
        embed(texts_of(each), model.embedders, clean).vectors for each in (rows, later)
    )
    with tempfile.TemporaryDirectory() as scratch:
        lines = (json.dumps({"input": row.text, "teacher": row.label or "oos"}) for row in rows)
        (traces := Path(scratch, "traces.jsonl")).write_text("\n".join(lines))
        config = tracer.FitConfig(target_teacher_agreement=aim, verbose=False)
        if not tracer.fit(traces, scratch, learnt, config).manifest.selected_method:
            return {"TRACER handles": 0.0}
        routed = tracer.load_router(scratch).predict_batch(asked)
    agrees = np.equal(routed["labels"], np.array([row.label or "oos" for row in later], object))
    return {
        "TRACER handles": routed["handled"].mean(),
        "its agreement": agrees[routed["handled"]].mean(),
    }


def signs(data: Path, out: Path) -> dict[str, float]:
    found = {}
    for case in HARD.split():
        files = (ROOT / f"tests/cases/messages/{case}/{name}.csv" for name in ("train", "probe"))
        train, probes = (Reader().read(str(file)).examples for file in files)
        is_sure, is_right = sure_and_right(fit(train, [], out), probes)
        found[f"{case}: sure and wrong, of {len(probes)}"] = int(np.sum(is_sure & ~is_right))
    for name in HINT3:
        splits = splits_of(folds(data, name, out)[0])
        model = day_one(splits, out)
        with (
            patch("oos_trainers.reading.reader.mark_doubts"),
            patch("oos_trainers.model.decision.RIVAL_SHARE", 2),
        ):
            without = np.logical_and(*sure_and_right(model, splits.validation)).sum()
        kept = np.logical_and(*sure_and_right(model, splits.validation)).sum()
        found[f"{name}: sure, right answers lost"] = float(1 - kept / without)
    return found


def mean_of(run: Callable[[], Rows]) -> dict[str, float]:
    return pd.DataFrame(run()).astype(float).mean().to_dict()


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--part", "parts", type=click.Choice(["loop", "stand-in", "signs"]), multiple=True)
def main(data: Path, out: Path, parts: list[str]) -> None:
    stand_ins = ("banking77", 0.9), ("banking77", 0.95), ("curekart", 0.9), ("powerplay11", 0.9)
    runs = {
        "loop": {name: partial(in_the_loop, folds(data, name, out)[0], out) for name in HINT3},
        "stand-in": {
            f"{n} at {aim}": partial(standing_in, data, n, aim, out) for n, aim in stand_ins
        },
        "signs": {"": lambda: [signs(data, out)]},
    }
    for part in parts or runs:
        means = {
            n: remembered(out, {part: n}, partial(mean_of, run)) for n, run in runs[part].items()
        }
        click.echo(pd.DataFrame(means).round(3).to_string())


if __name__ == "__main__":
    main()
