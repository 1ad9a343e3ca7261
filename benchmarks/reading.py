"""What each step of reading fixes and breaks: python -m benchmarks.reading DATA

Each model is the estimator's, on the training rows alone. It answers with all steps, and then with
one left out, at the same threshold. No test row is read.
"""

import json
from functools import partial
from pathlib import Path
from random import Random
from unittest.mock import patch

import click
import numpy as np
import pandas as pd

from benchmarks.behaviours import WRAPPERS, is_small_talk
from benchmarks.fitting import fit, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import HINT3, SUITE, folds
from oos_search.data.reading import Reader
from oos_search.settings.base import Settings
from oos_trainers.core.arrays import Mask
from oos_trainers.core.rows import Example, labelled_among, texts_of
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.metrics.scores import Reason
from oos_trainers.model.model import Model

ROOT = Path(__file__).parents[1]
CASES = sorted(ROOT.glob("tests/cases/*/*/probe.csv"))
MESSAGES = 50
FUNCTIONS = (
    "strip_markup",
    "set_aside_pasted",
    "cut_sentences",
    "restore_pasted",
    "drop_filler",
    "drop_declined",
    "weigh_closings",
    "score_sentences",
    "score_clauses",
    "choose_main",
)
WITHOUT = {
    **{name: (f"reader.{name}", lambda *_: None) for name in FUNCTIONS},
    "restore accents": ("vocabulary.Vocabulary.respelt", lambda _, text: text),
    "correct slips": ("spelling.Speller._corrected", lambda _, word: word),
    "unreadable texts": ("reader.Reader._reason", lambda *_: Reason.SCORE),
    "learnt texts": ("learnt_texts.LearntTexts.recalled", lambda _, reading, text: reading),
}


def are_right(model: Model, rows: list[Example]) -> Mask:
    """A label "a|b" asks for both requests. Any other asks only for the main one."""

    def is_right(label: str | None, answer) -> bool:
        if label and "|" in label:
            return set(label.split("|")) == {request.label for request in answer.requests}
        return answer.label == (label if label in model.classes else None)

    labels = (row.label for row in labelled_among(model.classes, rows))
    return np.array(list(map(is_right, labels, model.predict(texts_of(rows), top_k=1))))


def measure(train: list[Example], rows: list[Example], embedder: str, out: Path) -> dict[str, int]:
    model = fit(train, [], out, embedder=embedder)
    right, counts = are_right(model, rows), {"all steps: texts": len(rows)}
    for step, (name, nothing) in WITHOUT.items():
        with patch(f"oos_trainers.reading.{name}", nothing):
            before = are_right(model, rows)
        counts[f"{step}: fixed"] = int(np.sum(right & ~before))
        counts[f"{step}: broken"] = int(np.sum(before & ~right))
    return counts


def on_set(data: Path, name: str, out: Path) -> dict[str, int]:
    splits = splits_of(folds(data, name, out)[0])
    return measure(splits.train, splits.validation, usual_embedder(splits.is_english), out)


def on_messages(data: Path, name: str, out: Path) -> dict[str, int]:
    """Validation texts in pairs, in a wrapper, and after a sentence that is out of scope."""
    splits, rng = splits_of(folds(data, name, out)[0]), Random(0)
    known = [
        row for row in splits.validation if row.label in splits.classes and not is_small_talk(row)
    ]
    others = [row for row in splits.validation if row.label not in splits.classes]
    wrappers = [each for kind in json.loads(WRAPPERS.read_bytes()).values() for each in kind]
    rows = []
    for one, two in (rng.sample(known, 2) for _ in range(MESSAGES)):
        joined = one.text.rstrip(".?! ") + rng.choice([". ", " and "]) + two.text
        rows.append(Example(joined, "|".join(dict.fromkeys([one.label, two.label]))))
        rows.append(Example(rng.choice(wrappers).format(one.text), one.label))
        rows.append(Example(f"{rng.choice(others).text}\n{two.text}", two.label))
    return measure(splits.train, rows, usual_embedder(splits.is_english), out)


def on_case(probes: Path, out: Path) -> dict[str, int]:
    """A case with no rows of its own is for the bundled example."""
    file = probes.with_name("train.csv")
    files = Settings(data=file if file.exists() else ROOT / "examples/bike_share.csv").input_files()
    train, is_english = files.data.examples, files.is_english
    return measure(train, Reader().read(str(probes)).examples, usual_embedder(is_english), out)


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    groups = {
        "HINT3, halves A": {name: partial(on_set, data, name, out) for name in HINT3},
        "suite, validation": {name: partial(on_set, data, name, out) for name in SUITE},
        "messages": {f"{name} messages": partial(on_messages, data, name, out) for name in SUITE},
        "cases": {probes.parent.name: partial(on_case, probes, out) for probes in CASES},
    }
    totals = {
        group: pd.DataFrame(remembered(out, {"reading": n}, run) for n, run in runs.items()).sum()
        for group, runs in groups.items()
    }
    click.echo(pd.DataFrame(totals).to_string())


if __name__ == "__main__":
    main()
