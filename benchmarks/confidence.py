"""Whether confidence and shortlists can be believed: python -m benchmarks.confidence DATA

Validation and test rows are shuffled together and cut again, so that both are alike. On a few
hundred rows one cut says little, so each figure is the mean of several.
"""

from functools import partial
from pathlib import Path
from random import Random

import click
import numpy as np
import pandas as pd

from benchmarks.fitting import fit, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import HINT3, folds
from oos_trainers.core.rows import texts_of

BINS = 10
SHUFFLES = 10
SETS = (*HINT3, "banking")


def measure(files: dict[str, Path], out: Path, seed: int) -> dict[str, float]:
    splits = splits_of(files)
    pooled = splits.validation + splits.test
    Random(seed).shuffle(pooled)
    validation, test = pooled[: len(splits.validation)], pooled[len(splits.validation) :]
    model = fit(splits.train, validation, out)
    labels = [row.label if row.label in model.classes else None for row in test]
    pairs = list(zip(model.predict(texts_of(test), top_k=1), labels, strict=True))

    is_right = np.array([answer.label == label for answer, label in pairs])
    errors = np.array([answer.confidence for answer, _ in pairs]) - is_right
    bins = np.minimum((BINS * (errors + is_right)).astype(int), BINS - 1)
    in_scope = [(answer, label) for answer, label in pairs if label]
    return {
        "calibration error": float(np.abs(np.bincount(bins, errors)).sum() / len(test)),
        "Brier / constant's": float(np.mean(errors**2) / is_right.var()),
        "shortlists hold": float(np.mean([label in a.shortlist for a, label in in_scope])),
        "best class holds": float(np.mean([label == a.ranking[0].label for a, label in in_scope])),
        "shortlist size": float(np.mean([len(answer.shortlist) for answer, _ in in_scope])),
    }


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    rows = [
        key | remembered(out, key, partial(measure, folds(data, name, out)[0], out, seed))
        for name in SETS
        for seed in range(SHUFFLES)
        for key in [{"confidence": name, "seed": seed}]
    ]
    by_set = pd.DataFrame(rows).drop(columns="seed").groupby("confidence", sort=False)
    click.echo(by_set.agg(["mean", "std"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
