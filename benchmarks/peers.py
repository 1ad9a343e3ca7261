"""This project beside SetFit and AutoIntent, on HINT3: python -m benchmarks.peers DATA

Every tool learns the training file alone, with all-MiniLM-L6-v2, and is measured on the whole test
file. Its time is that of a new process with no cached embedding, until it has scored the test rows.
Downloading the embedder, and our conversion of it to ONNX, happen once and are not timed again.

With --validation, one half of the test file is given as validation rows, and the other is the test.
A tool that is not a search learns the in-scope ones among them.

A peer's out-of-scope score is 1 - its best class probability. SetFit has its defaults, but for its
paper's `num_iterations=20`, which lets it finish on two cores. AutoIntent runs `classic-light`.

SETFIT_PYTHON and AUTOINTENT_PYTHON name the Python of each peer's own environment. The plot of EER
against time is written to peers.png, in the folder of --out.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import compress
from pathlib import Path

import click
import numpy as np
import pandas as pd
from huggingface_hub.constants import HF_HOME
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import HINT3
from benchmarks.timing import python_named_by, run_launch, wall_seconds
from oos_search.data.reading import Reader
from oos_search.settings.presets import PRESETS
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import class_sets, classes_of, labels_of, texts_of
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.metrics.curve import ErrorCurve

METHODS = ("softmax", "knn", "fusion")
PEERS = {"setfit": "SetFit", "autointent": "AutoIntent"}
TOOLS = (*PRESETS, *METHODS, *PEERS)
SCRIPTS = Path(__file__).with_name("peer_scripts")
"""Each reads rows.json, and writes each test row's best class and score to answers.json."""


def searched(preset: str, files: dict[str, Path], folder: Path) -> dict[str, float]:
    flags = f"--preset={preset}", f"--embedder={DEFAULT_EMBEDDER}"
    seconds, result = wall_seconds(partial(run_launch, folder, files, *flags))
    return {"seconds": seconds, "eer": result["test"]["eer"], "iser": result["test"]["iser"]}


def scripted(tool: str, files: dict[str, Path], folder: Path) -> dict[str, float]:
    sides = {side: Reader().read(str(file)).examples for side, file in files.items()}
    train, test = [*sides["data"], *sides.get("validation", [])], sides["test"]
    learnt, labels = (
        class_sets(labels_of(rows), classes_of(train))[:, 0] for rows in (train, test)
    )
    rows = {
        "texts": list(compress(texts_of(train), learnt != OOS)),
        "labels": learnt[learnt != OOS].tolist(),
        "test": texts_of(test),
    }
    (folder / "rows.json").write_text(json.dumps(rows))

    seconds, _ = wall_seconds(partial(run_script, tool, folder))
    best_class, oos_score = np.array(json.loads((folder / "answers.json").read_text())).T
    return {
        "seconds": seconds,
        "eer": float(ErrorCurve(oos_score, labels == OOS).eer()),
        "iser": float(np.mean((best_class != labels)[labels != OOS])),
    }


def run_script(tool: str, folder: Path) -> None:
    if tool in METHODS:
        command = [sys.executable, SCRIPTS / "run_estimator.py", DEFAULT_EMBEDDER, tool]
        environment = dict(os.environ)
    else:
        python = python_named_by(f"{tool.upper()}_PYTHON")
        command = [*python, SCRIPTS / f"run_{tool}.py", DEFAULT_EMBEDDER]
        # AutoIntent keeps embeddings in the user's cache. Only the downloaded model may be reused.
        environment = os.environ | {"XDG_CACHE_HOME": str(folder), "HF_HOME": HF_HOME}
    subprocess.run(command, cwd=folder, env=environment, stdout=sys.stderr, check=True)


def measure(data: Path, name: str, tool: str, validation: bool) -> dict[str, float]:
    stems = {"data": "train", "test": "test"}
    if validation:
        stems |= {"validation": "half_a", "test": "half_b"}
    files = {side: data / "hint3" / f"{name}_{stem}.csv" for side, stem in stems.items()}
    run = partial(searched if tool in PRESETS else scripted, tool)
    with tempfile.TemporaryDirectory() as folder:
        return run(files, Path(folder))


def draw(table: pd.DataFrame, path: Path) -> None:
    """EER against time, for the presets and the peers. Over several sets, each is a mean."""
    means = table.groupby("tool")[["seconds", "eer"]].mean()
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.add_subplot(xscale="log", title=", ".join(table.peers.unique()))
    for tools, style in ((PRESETS, "o-"), (PEERS, "s")):
        shown = means.filter(tools, axis="index")
        axes.plot(shown.seconds, shown.eer, style)
        for tool, *point in shown.itertuples():
            name = PEERS.get(tool, f"--preset {tool}")
            axes.annotate(name, point, (0, 8), textcoords="offset points", ha="center")
    axes.set(xlabel="seconds, on two cores", ylabel="test EER")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.margins(0.15)
    axes.set_ylim(0, 1.2 * means.eer.max())
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--set", "sets", type=click.Choice(HINT3), multiple=True, default=HINT3)
@click.option("--tool", "tools", type=click.Choice(TOOLS), multiple=True, default=TOOLS)
@click.option("--validation", is_flag=True)
def main(data: Path, out: Path, sets: list[str], tools: list[str], validation: bool) -> None:
    rows = [
        key | remembered(out, key, partial(measure, data, name, tool, validation))
        for name in sets
        for tool in tools
        for key in [{"peers": name, "tool": tool, "validation": validation}]
    ]
    table = pd.DataFrame(rows).pivot_table(["seconds", "eer", "iser"], "tool", "peers", sort=False)
    click.echo(table.round(3).to_string())
    draw(pd.DataFrame(rows), out / "peers.png")


if __name__ == "__main__":
    main()
