"""Whether answers survive real typing, on the suite: python -m benchmarks.behaviours DATA"""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from random import Random
from statistics import fmean

import click
import numpy as np
import pandas as pd

import oos_search
from benchmarks.fitting import fit, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import SUITE, folds
from benchmarks.searches import search
from oos_search.ray_backend.local import running_ray
from oos_search.workspace.layout import Workspace
from oos_trainers.core.arrays import Mask
from oos_trainers.core.geometry import class_means, unit_length
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.core.text import clean
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.features.embedding import embed_examples
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.splits import Splits

WRAPPERS = Path(__file__).parents[1] / "tests/cases/messages/wrappers.json"
SMALL_TALK = ("greet", "bye", "thank", "affirm", "deny", "react_", "chitchat")
"""The classes of `rasa-demo` that a wrapper's own greeting would compete with."""
MESSAGE_ROWS = 400
TINY_ROWS = 3
TINY_SHARE = 4
"""One class in this many is cut to `TINY_ROWS` rows."""


def with_swap(text: str, rng: Random) -> str:
    """Swap one pair of neighbouring letters."""
    places = [n for n in range(len(text) - 1) if text[n : n + 2].isalpha()]
    if not places:
        return text
    at = rng.choice(places)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def right_answers(model: Model, rows: Sequence[Example], change: Callable[[str], str]) -> Mask:
    predictions = model.predict([change(row.text) for row in rows])
    return np.array([p.label == row.label for p, row in zip(predictions, rows, strict=True)])


def typing(splits: Splits, model: Model) -> dict[str, float]:
    """The number of right answers after a change to every text, over the number before."""
    rows, rng = [row for row in splits.test if row.label], Random(0)
    before = right_answers(model, rows, str).sum()
    changes = {"capitals": str.upper, "one swap": partial(with_swap, rng=rng)}
    return {name: right_answers(model, rows, f).sum() / before for name, f in changes.items()}


def messages(splits: Splits, model: Model) -> dict[str, float]:
    """Wrap each test text in each of `WRAPPERS`, and join pairs of rightly answered ones."""
    rng, rows = Random(0), [row for row in splits.test if not is_small_talk(row)]
    rows = rng.sample(rows, min(len(rows), MESSAGE_ROWS))
    known = [row for row in rows if row.label in model.classes]
    others = [Example(row.text, None) for row in rows if row.label not in model.classes]
    right = list(compress(known, right_answers(model, known, str)))
    wrappers = [each.format for kind in json.loads(WRAPPERS.read_bytes()).values() for each in kind]
    survivals = [right_answers(model, right, wrap).mean() for wrap in wrappers]
    rejections = np.array([right_answers(model, others, wrap).mean() for wrap in wrappers])
    rises = right_answers(model, others, str).mean() - rejections
    drawn = (rng.sample(right, 2) for _ in range(MESSAGE_ROWS // 2))
    pairs = [(one, other) for one, other in drawn if one.label != other.label]

    def both_found(joint: str) -> float:
        answers = model.predict([a.text.rstrip(".?! ") + joint + b.text for a, b in pairs])
        found = ({request.label for request in answer.requests} for answer in answers)
        return fmean({a.label, b.label} <= each for (a, b), each in zip(pairs, found, strict=True))

    return {
        "wrapped": fmean(survivals),
        "in the worst wrapper": min(survivals),
        "rise of FAR": rises.mean(),
        "its largest rise": rises.max(),
        "two sentences": both_found(". "),
        "joined by and": both_found(" and "),
        "second request": fmean(len(p.requests) > 1 for p in model.predict(texts_of(known))),
    }


def is_small_talk(row: Example) -> bool:
    return (row.label or "").startswith(SMALL_TALK)


def tiny_classes(splits: Splits, out: Path, embedder: str) -> dict[str, float]:
    """The share of the tiny classes' test rows whose best class is right."""
    tiny, seen = set(splits.classes[::TINY_SHARE]), Counter[str | None]()
    kept = []
    for row in splits.train + splits.validation:
        seen[row.label] += 1
        if row.label not in tiny or seen[row.label] <= TINY_ROWS:
            kept.append(row)
    model = fit(kept, [], out, embedder=embedder)
    asked = [row for row in splits.test if row.label in tiny]
    learnt, test = (
        embed_examples(rows, model.classes, model.embedders, clean)
        for rows in ([row for row in kept if row.label], asked)
    )
    means = unit_length(class_means(learnt.inputs.vectors, learnt.labels))
    return {
        "tiny classes": float(1 - scores(model, asked).mislabelled.mean()),
        "by class means": float(np.mean((test.inputs.vectors @ means.T).argmax(1) == test.labels)),
    }


def measure(files: dict[str, Path], out: Path) -> dict[str, float]:
    splits, name = splits_of(files), f"behaviours-{time.time_ns()}"
    search(out, name=name, preset="fast", **files)
    model = with_cache(oos_search.load(name, workspace=out), Workspace(out).embeddings)
    tiny = tiny_classes(splits, out, usual_embedder(splits.is_english))
    return typing(splits, model) | messages(splits, model) | tiny


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    with running_ray(cpus=None):
        table = pd.DataFrame(
            {
                name: remembered(out, {"behaviours": name}, partial(measure, files, out))
                for name in SUITE
                for files in folds(data, name, out)
            }
        )
    click.echo(table.assign(mean=table.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
