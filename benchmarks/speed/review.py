"""The cost of a review."""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.fitting import fit, splits_of
from benchmarks.protocols import folds
from benchmarks.speed.timing import wall_seconds
from oos_trainers.core.rows import texts_of
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder
from oos_trainers.model.model import Model
from oos_trainers.model.storage import export


def review(data: Path, out: Path) -> dict[str, float]:
    """`review` against `predict`, on 100,000 distinct texts made from CLINC150's."""
    splits = splits_of(*folds(data, "clinc150", out))
    texts = texts_of(splits.train + splits.test)
    with tempfile.TemporaryDirectory() as scratch:
        curekart = splits_of(folds(data, "curekart", out)[0])
        fitted = fit(curekart.train, curekart.validation, out).fitted
        export(Model((open_embedder(DEFAULT_EMBEDDER),), fitted), model := Path(scratch, "model"))
        lines = (
            f"{text} {n // len(texts)}\n" for n, text in enumerate(islice(cycle(texts), 100_000))
        )
        (traffic := Path(scratch, "traffic.txt")).write_text("".join(lines), encoding="utf-8")

        def run(*words: str | Path) -> None:
            command = [sys.executable, "-m", "oos_search", *words, "--workspace", scratch]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        ours, _ = wall_seconds(partial(run, "review", model, traffic))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        theirs, _ = wall_seconds(
            partial(run, "predict", model, "--file", traffic, "-o", f"{scratch}/a.csv")
        )
    return {"time / predict": ours / theirs, "GB": peak}
