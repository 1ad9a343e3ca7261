"""What a teacher's rows and opinions gain: python -m benchmarks.teacher DATA

The teacher is a recording: DATA's model-written and model-labelled files. Each model is the
default trial's, with the trust that a search would choose. Each half of HINT3 measures in turn.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import click
import numpy as np
import pandas as pd

from benchmarks.fitting import fit_splits, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.loop import queued
from benchmarks.protocols import HINT3, folds
from oos_search.data.reading import Reader
from oos_search.settings.search import SearchSettings
from oos_trainers.calibration.live import live_rates
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, texts_of, with_origin
from oos_trainers.model.model import Model
from oos_trainers.model_selection.merging import merged
from oos_trainers.model_selection.splits import split, without_twins
from oos_trainers.teaching.second_opinion import Asker, opinion_wins
from oos_trainers.teaching.teacher import Teacher

ASK_SHARE = 0.3
Table = dict[str, dict[str, float]]


def figures(model: Model, test: list[Example]) -> dict[str, float]:
    scored = scores(model, test)
    rates, wrong = scored.rates(model.threshold), ~scored.is_right(model.threshold)
    found = {name: getattr(rates, name) for name in ("eer", "iser", "far", "frr")}
    found |= {"the worse": max(rates.far, rates.frr), "wrong decisions": float(wrong.mean())}
    if live := live_rates(model.fitted):
        found["live is off by"] = (abs(live.far - rates.far) + abs(live.frr - rates.frr)) / 2
    return found


def rows_of(file: Path, origin: Origin) -> list[Example]:
    return with_origin(origin, Reader().read(str(file)).examples)


def with_opinions(model: Model, test: list[Example], recorded: list[Example]) -> Table:
    label_of = {" ".join(row.text.split()): row.label for row in recorded}
    opinions = [label_of.get(" ".join(row.text.split())) for row in test]
    answers = model.predict(texts_of(test))
    labels, truth = [each.label for each in answers], [row.label for row in test]
    for at in Asker(Teacher(str), ASK_SHARE).chosen(answers):
        offered = [None, *(each.label for each in answers[at].ranking[:5])]
        if opinions[at] in offered and opinion_wins(offered[1], not labels[at], opinions[at]):
            labels[at] = opinions[at]
    both = {"the teacher alone": opinions, "day one, with 30 % asked": labels}
    return {
        name: {"wrong decisions": float(np.not_equal(np.array(each, object), truth).mean())}
        for name, each in both.items()
    }


def on_set(data: Path, name: str, fold: int, out: Path) -> Table:
    given = splits_of(folds(data, name, out)[fold])
    files, traffic = split(given.train, with_test=False), given.validation
    written = rows_of(data / f"model-written/{name}.csv", Origin.WRITTEN)
    models = {"day one": fit_splits(files, out), "written": fit_splits(merged(files, written), out)}
    if name not in HINT3:
        return {part: figures(model, given.test) for part, model in models.items()}
    recorded = rows_of(data / f"model-labelled/{name}.csv", Origin.TAUGHT)
    taught = without_twins(recorded, without_twins(recorded, traffic))
    rng, live = Random(0), replace(files, traffic=texts_of(traffic))
    at_random = [replace(row, label=rng.choice([*files.classes, None])) for row in taught]
    models["written and taught"] = fit_splits(merged(files, written + taught), out)
    queue = queued(models["day one"], traffic)
    models["one queue"] = fit_splits(merged(live, queue), out)
    models["one queue, and a random teacher"] = fit_splits(merged(live, queue + at_random), out)
    queue = queued(models["written and taught"], traffic)
    models["written, taught and one queue"] = fit_splits(
        merged(live, written + taught + queue), out
    )
    found = {part: figures(model, given.test) for part, model in models.items()}
    return found | with_opinions(models["day one"], given.test, recorded)


def from_descriptions(data: Path, out: Path) -> Table:
    files = SearchSettings(data=data / "model-written/sofmattress-descriptions.json").splits()
    written = rows_of(data / "model-written/sofmattress-from-descriptions.csv", Origin.WRITTEN)
    test = Reader().read(str(data / "hint3/sofmattress_test.csv")).examples
    both = {"descriptions alone": files, "and rows written from them": merged(files, written)}
    return {part: figures(fit_splits(splits, out), test) for part, splits in both.items()}


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    groups = {
        "SOFMattress": [partial(from_descriptions, data, out)],
        "HINT3": [partial(on_set, data, name, fold, out) for name in HINT3 for fold in (0, 1)],
        **{name: [partial(on_set, data, name, 0, out)] for name in ("banking", "vira")},
    }
    for group, runs in groups.items():
        tables = (remembered(out, {"teacher": group, "run": n}, run) for n, run in enumerate(runs))
        table = pd.concat(pd.DataFrame(each).T for each in tables).groupby(level=0, sort=False)
        click.echo(f"\n{group}\n{table.mean().round(3).to_string()}")


if __name__ == "__main__":
    main()
