"""What a caller waits for."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from sentence_transformers import SentenceTransformer

from benchmarks.fitting import fit, splits_of
from benchmarks.protocols import folds
from benchmarks.speed.timing import median_ratio
from oos_trainers.core.rows import texts_of
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder
from oos_trainers.model.model import Model


def predict(data: Path, out: Path) -> dict[str, float]:
    """The default model, against `SentenceTransformer.encode`, and against our own way to embed."""
    bare, ratios = SentenceTransformer(DEFAULT_EMBEDDER), {}
    for name in ("curekart", "clinc150"):
        splits = splits_of(folds(data, name, out)[0])
        model = Model(
            (open_embedder(DEFAULT_EMBEDDER),), fit(splits.train, splits.validation, out).fitted
        )
        texts = list(dict.fromkeys(texts_of(splits.test + splits.train)))
        for count, repeats in ((1, 200), (1000, 5)):
            for what, embedder in (("encode", bare.encode), ("our embedder", *model.embedders)):
                both = (partial(run, texts[:count]) for run in (model.predict, embedder))
                ratios[f"{name}, {count} / {what}"] = median_ratio(*both, repeats)
    return ratios


def command_line(data: Path, out: Path) -> dict[str, float]:
    def running(*command: str | Path) -> partial[object]:
        return partial(subprocess.run, command, capture_output=True)

    program, bare = (
        Path(sys.executable).with_name("oos-search"),
        running(sys.executable, "-c", "import click"),
    )
    return {
        f"{' '.join(arguments)} / import click": median_ratio(
            running(program, *arguments), bare, 15
        )
        for arguments in (["--help"], ["launch", "--no-such-flag"])
    }
