"""What each part adds, and whether --max-frr holds: python -m benchmarks.parts DATA"""

from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.fitting import fit, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import INTENT_SETS, folds
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.core.text import digests
from oos_trainers.features.defaults import DEFAULT_EMBEDDER, LARGE_EMBEDDER
from oos_trainers.model_selection.splits import Splits

NO_NGRAMS = {"spelling_share": 0}
MARGIN_ALONE = NO_NGRAMS | {"code_weight": 0, "neighbour_weight": 0}

Sides = tuple[list[Example], list[Example]]


def training_rows_alone(splits: Splits) -> Sides:
    return splits.train, []


def in_scope_rows_alone(splits: Splits) -> Sides:
    return splits.train, [row for row in splits.validation if row.label in splits.classes]


def everything(splits: Splits) -> Sides:
    return splits.train, splits.validation


PARTS = {
    "knn": (everything, {"method": "knn"}),
    "mahalanobis": (everything, {"method": "mahalanobis"}),
    "the head on training rows": (training_rows_alone, {"method_params": MARGIN_ALONE}),
    "+ three scores": (training_rows_alone, {"method_params": NO_NGRAMS}),
    "+ n-grams": (training_rows_alone, {}),
    "+ in-scope validation rows": (in_scope_rows_alone, {}),
    "+ out-of-scope rows": (everything, {}),
    "+ a second embedder": (everything, {"embedder": (DEFAULT_EMBEDDER, LARGE_EMBEDDER)}),
    "fine-tune": (everything, {"method": "fine-tune"}),
}


def measure(files: dict[str, Path], out: Path, part: str) -> dict[str, float]:
    (sides, params), splits = PARTS[part], splits_of(files)
    scored = scores(fit(*sides(splits), out, **params), splits.test)
    seen = digests(texts_of(splits.train + splits.validation))
    is_seen = np.isin(digests(texts_of(splits.test)), seen)
    return {
        "eer": float(scored.curve.eer()),
        "iser": float(scored.mislabelled.mean()),
        "eer without seen texts": float(scored[~is_seen].curve.eer()),
    }


def kept_frr(data: Path, out: Path) -> list[float]:
    """Fifty times, a tenth of CLINC150's in-scope test rows calibrates and the rest measures."""
    splits = splits_of(*folds(data, "clinc150", out))
    scored = scores(fit(*everything(splits), out), [row for row in splits.test if row.label])
    orders = (np.random.default_rng(seed).permutation(len(scored.labels)) for seed in range(50))
    cuts = (np.split(order, [len(order) // 10]) for order in orders)
    target_rate = TargetRate("frr", 0.05)
    return [
        float(np.mean(scored.oos_score[rest] > target_rate.threshold(scored[few])))
        for few, rest in cuts
    ]


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(INTENT_SETS), multiple=True, default=INTENT_SETS)
@click.option("--without", type=click.Choice(PARTS), multiple=True)
def main(data: Path, out: Path, sets: list[str], without: list[str]) -> None:
    rows = [
        key | remembered(out, key, partial(measure, files, out, part))
        for name in sets
        for part in PARTS
        if part not in without
        for fold, files in enumerate(folds(data, name, out))
        for key in [{"part": part, "set": name, "fold": fold}]
    ]
    table = (
        pd.DataFrame(rows).drop(columns="fold").pivot_table(index="part", columns="set", sort=False)
    )
    click.echo(table.round(3).to_string())
    if "clinc150" in sets:
        rates = pd.Series(remembered(out, {"max-frr": 0.05}, partial(kept_frr, data, out)))
        click.echo(f"--max-frr 0.05: {rates.describe().round(4).to_dict()}")


if __name__ == "__main__":
    main()
