"""Models for the benchmarks that need no search, fitted in this process."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oos_search.settings.base import Settings
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import Example, labels_of, texts_of
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.splits import Splits


def splits_of(files: dict[str, Path]) -> Splits:
    return Settings(**files).input_files().splits()


def fit(train: Sequence[Example], validation: Sequence[Example], out: Path, **params: Any) -> Model:
    """The estimator's model. It embeds through the cache of the benchmarks' workspace."""

    def columns(examples: Sequence[Example]) -> tuple[list[str], list[str]]:
        return texts_of(examples), [row.label or "oos" for row in examples]

    cache = Workspace(out).embeddings
    given = dict(zip(("X_val", "y_val"), columns(validation), strict=True)) if validation else {}
    estimator = OpenSetClassifier(cache_dir=cache, **params)
    return with_cache(estimator.fit(*columns(train), **given).model_, cache)


def scores(model: Model, examples: Sequence[Example]) -> LabelledScores:
    return model.score(texts_of(examples), labels_of(examples))
