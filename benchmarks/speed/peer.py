"""`--preset fast` against AutoIntent, which has an environment of its own."""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np
from huggingface_hub.constants import HF_HOME

from benchmarks.fitting import splits_of
from benchmarks.parts import measure
from benchmarks.protocols import HINT3, folds
from benchmarks.speed.timing import run_command, wall_seconds
from oos_trainers.core.rows import OOS, class_indices
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.metrics.curve import ErrorCurve


def peer(data: Path, out: Path) -> dict[str, float]:
    """The first fold of each set. Both start in a new process, with no cached embedding."""
    if not (python := os.environ.get("AUTOINTENT_PYTHON")):
        raise click.UsageError("Set AUTOINTENT_PYTHON to the Python of an environment with it.")
    figures = {}
    for name in HINT3:
        files = folds(data, name, out)[0]
        with tempfile.TemporaryDirectory() as root:
            fast = partial(run_command, files, Path(root), "launch", "--preset=fast")
            ours, result = wall_seconds(fast)
            theirs, eer = wall_seconds(partial(autointent_eer, python, files, Path(root)))
        figures |= {
            f"{name}: seconds": ours,
            f"{name}: our time / theirs": ours / theirs,
            f"{name}: our EER": result["test"]["eer"],
            f"{name}: our EER from the training rows alone": measure(files, out, "+ n-grams")[
                "eer"
            ],
            f"{name}: their EER": eer,
        }
    return figures


def autointent_eer(python: str, files: dict[str, Path], folder: Path) -> float:
    splits = splits_of(files)
    sides = {
        side: [
            {"utterance": row.text, "label": None if label == OOS else label}
            for row in rows
            for label in class_indices([row.label], splits.classes).tolist()
        ]
        for side, rows in (
            ("train", splits.train),
            ("validation", splits.validation),
            ("test", splits.test),
        )
    }
    (folder / "rows.json").write_text(json.dumps(sides))
    script = Path(__file__).with_name("run_autointent.py")
    environment = os.environ | {"XDG_CACHE_HOME": str(folder), "HF_HOME": HF_HOME}
    environment.pop("PYTHONPATH", None)
    subprocess.run(
        [python, "-P", script, DEFAULT_EMBEDDER], cwd=folder, env=environment, check=True
    )
    scores = np.array(json.loads((folder / "scores.json").read_text()))
    return float(
        ErrorCurve(scores, np.array([row["label"] is None for row in sides["test"]])).eer()
    )
