"""What the default model of Curekart takes to answer texts, and to review them."""

import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from sentence_transformers import SentenceTransformer

from benchmarks.fitting import fit, splits_of
from benchmarks.protocols import folds
from benchmarks.timing import median_ratio, run_command, wall_seconds
from oos_trainers.core.rows import texts_of
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder
from oos_trainers.model.model import Model
from oos_trainers.model.storage import export
from oos_trainers.model_selection.splits import Splits

REVIEWED_TEXTS = 100_000


def predict(data: Path, out: Path) -> dict[str, float]:
    """`Model.predict` against `SentenceTransformer.encode`, which only embeds."""
    splits = splits_of(folds(data, "curekart", out)[0])
    both = _uncached_model(splits, out).predict, SentenceTransformer(DEFAULT_EMBEDDER).encode
    texts = list(dict.fromkeys(texts_of(splits.test + splits.train)))
    return {
        f"{name} / encode": median_ratio(*(partial(run, texts[:count]) for run in both), repeats)
        for name, count, repeats in (("one text", 1, 200), ("1,000 texts", 1000, 5))
    }


def review(data: Path, out: Path) -> dict[str, float]:
    """`review` against `predict`, on distinct texts that are made from CLINC150's."""
    clinc = splits_of(*folds(data, "clinc150", out))
    texts = texts_of(clinc.train + clinc.test)
    repeated = enumerate(islice(cycle(texts), REVIEWED_TEXTS))
    lines = "".join(f"{text} {n // len(texts)}\n" for n, text in repeated)
    with tempfile.TemporaryDirectory() as scratch:
        model, traffic = Path(scratch, "model"), Path(scratch, "traffic.txt")
        export(_uncached_model(splits_of(folds(data, "curekart", out)[0]), out), model)
        traffic.write_text(lines, encoding="utf-8")

        def seconds(command: str, *words: str | Path) -> float:
            # A workspace for each, so that neither finds the other's embeddings.
            run = partial(run_command, Path(scratch, command), command, model, *words)
            return wall_seconds(run)[0]

        ours = seconds("review", traffic)
        theirs = seconds("predict", "--file", traffic, "-o", Path(scratch, "answers.csv"))
    return {"time / predict": ours / theirs}


def _uncached_model(splits: Splits, out: Path) -> Model:
    fitted = fit(splits.train, splits.validation, out).fitted
    return Model((open_embedder(DEFAULT_EMBEDDER),), fitted)
