"""Several labels a row, on NLU++'s banking set: python -m benchmarks.several_labels DATA

A tenth of the rows is folds 0 and 1, and nine tenths are the other eighteen. Each tool learns one
part, and is measured on the other by the labels that it gives. A rejected text gets none.

`default` is a search with no flag. Every other tool has all-MiniLM-L6-v2 alone. SETFIT_PYTHON and
AUTOINTENT_PYTHON name the Python of each peer's own environment.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.timing import python_named_by, run_launch
from oos_trainers.core.label_sets import are_equal, padded
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.metrics.f1 import pooled_f1

PARTS = {"a tenth": range(2), "nine tenths": range(2, 20)}
SEARCHES = {"default": [], "minilm": [f"--embedder={DEFAULT_EMBEDDER}"]}
TOOLS = (*SEARCHES, "autointent", "setfit")
SCRIPTS = Path(__file__).with_name("peer_scripts")


def searched(tool: str, sides: dict[str, list[dict]], folder: Path) -> dict[str, float]:
    files = {side: folder / f"{side}.json" for side in sides}
    for side, rows in sides.items():
        files[side].write_text(json.dumps(rows))
    figures = run_launch(folder, files, *SEARCHES[tool])["test"]
    return {name: figures[name] for name in ("micro_f1", "exact_share", "far", "frr")}


def scripted(tool: str, sides: dict[str, list[dict]], folder: Path) -> dict[str, float]:
    """The script reads rows.json, and writes each test row's indicators to answers.json."""
    learnt = sorted({name for row in sides["data"] for name in row["labels"]})
    rows = {
        "texts": [row["text"] for row in sides["data"]],
        "labels": [[int(name in row["labels"]) for name in learnt] for row in sides["data"]],
        "test": [row["text"] for row in sides["test"]],
    }
    (folder / "rows.json").write_text(json.dumps(rows))
    python = python_named_by(f"{tool.upper()}_PYTHON")
    command = [*python, SCRIPTS / f"run_{tool}_multilabel.py", DEFAULT_EMBEDDER]
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)

    answers = json.loads((folder / "answers.json").read_text())
    answers = padded([np.flatnonzero(row).tolist() for row in answers])
    labels = padded([[learnt.index(n) for n in r["labels"] if n in learnt] for r in sides["test"]])
    is_oos, is_rejected = labels[:, 0] < 0, answers[:, 0] < 0
    return {
        "micro_f1": pooled_f1(labels, answers),
        "exact_share": float(are_equal(labels, answers).mean()),
        "far": float(np.mean(~is_rejected[is_oos])),
        "frr": float(np.mean(is_rejected[~is_oos])),
    }


def measure(data: Path, part: str, tool: str) -> dict[str, float]:
    sides: dict[str, list[dict]] = {"data": [], "test": []}
    for row in map(json.loads, (data / "nlupp" / "banking.jsonl").read_text().splitlines()):
        sides["data" if row["fold"] in PARTS[part] else "test"].append(row)
    with tempfile.TemporaryDirectory() as folder:
        return (searched if tool in SEARCHES else scripted)(tool, sides, Path(folder))


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--tool", "tools", type=click.Choice(TOOLS), multiple=True, default=TOOLS)
def main(data: Path, out: Path, tools: list[str]) -> None:
    rows = [
        key | remembered(out, key, partial(measure, data, part, tool))
        for part in PARTS
        for tool in tools
        for key in [{"nlupp": part, "tool": tool}]
    ]
    click.echo(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
