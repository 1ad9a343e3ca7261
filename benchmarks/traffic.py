"""Topics and drift, on the suite: python -m benchmarks.traffic DATA

Each model is the estimator's, on the training rows alone, with the embedder of `--preset fast`.
"""

import math
from collections import Counter
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.fitting import fit, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import SUITE, folds
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.model.model import Model
from oos_trainers.model_selection.splits import Splits
from oos_trainers.traffic.drift import FALSE_ALARM_RATE, savage_test
from oos_trainers.traffic.scored import ScoredTraffic
from oos_trainers.traffic.topics import topics

DRIFT_SETS = ("banking", "stackoverflow")


def day_one(splits: Splits, out: Path) -> Model:
    return fit(splits.train, [], out, embedder=usual_embedder(splits.is_english))


def share_of_topics_found(table: pd.DataFrame, model: Model) -> float:
    hidden = table[(table.label == "oos") & (table.true_class != "oos")].true_class.value_counts()
    wanted, class_of = (
        set(hidden.index[hidden >= 10]),
        dict(zip(table.text, table.true_class, strict=True)),
    )
    found = set()
    for topic in topics(ScoredTraffic.of(model, list(table.text)), model.fitted)[: 2 * len(wanted)]:
        [(commonest, count)] = Counter(class_of[text] for text in topic.texts).most_common(1)
        if count >= 0.7 * topic.size:
            found.add(commonest)
    return len(found & wanted) / len(wanted) if len(wanted) > 1 else math.nan


def alarm_rates(table: pd.DataFrame, model: Model) -> dict[str, float]:
    """200 times, draw 500 reference rows and 500 texts, and replace some by hidden classes."""
    scored, rng = model.score(table.text, table.label), np.random.default_rng(0)
    rates = {}
    for replaced in (0, 50, 100):
        p_values = []
        for _ in range(200):
            drawn = rng.permutation(scored.in_scope_scores)
            hidden = rng.permutation(scored.oos_score[scored.is_oos])[:replaced]
            p_values.append(
                savage_test(np.append(drawn[500 + replaced : 1000], hidden), drawn[:500])
            )
        rates[f"alarms at {replaced / 500:.0%}"] = float(
            np.mean(np.less(p_values, FALSE_ALARM_RATE))
        )
    return rates


def measure(name: str, files: dict[str, Path], out: Path) -> dict[str, float]:
    splits = splits_of(files)
    model = day_one(splits, out)
    table = pd.concat(
        pd.read_csv(files[side], keep_default_na=False) for side in ("validation", "test")
    )
    found = {"topics found": share_of_topics_found(table, model)}
    alarms = alarm_rates(table, model) if name in DRIFT_SETS else {}
    return found | alarms


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    table = pd.DataFrame(
        {
            name: remembered(out, {"traffic": name}, partial(measure, name, files, out))
            for name in SUITE
            for files in folds(data, name, out)
        }
    )
    click.echo(table.assign(mean=table.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
