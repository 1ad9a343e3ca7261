"""Models for the benchmarks that need no search, fitted in this process."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from oos_search.settings.base import Settings
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.goal import Goal
from oos_trainers.core.rows import Example, labels_of, texts_of
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.features.embedding import open_embedder
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.final_fit import EnsemblePlan, FinalFit
from oos_trainers.model_selection.finalists import screened_distrust
from oos_trainers.model_selection.problems import make_problem
from oos_trainers.model_selection.splits import Splits
from oos_trainers.model_selection.trial import run_trial

_opened = cache(open_embedder)


def splits_of(files: dict[str, Path]) -> Splits:
    return Settings(**files).input_files().splits()


def fit(train: Sequence[Example], validation: Sequence[Example], out: Path, **params: Any) -> Model:
    """The estimator's model. It embeds through the cache of the benchmarks' workspace."""

    def columns(examples: Sequence[Example]) -> tuple[list[str], list[str]]:
        return texts_of(examples), [row.label or "oos" for row in examples]

    folder = Workspace(out).embeddings
    given = dict(zip(("X_val", "y_val"), columns(validation), strict=True)) if validation else {}
    estimator = OpenSetClassifier(cache_dir=folder, **params)
    return with_cache(estimator.fit(*columns(train), **given).model_, folder)


def fit_splits(splits: Splits, out: Path) -> Model:
    """The default trial's model, on rows of any origin."""
    embedders = (
        CachedEmbedder(_opened(usual_embedder(splits.is_english)), Workspace(out).embeddings),
    )
    problem = make_problem(splits, embedders, Objective.EER)
    trial = run_trial(Fusion(distrust=screened_distrust(problem)), problem, seed=0)
    return Model(
        embedders,
        FinalFit(problem, embedders, splits, Goal(Objective.EER)).fit(
            EnsemblePlan.of([trial], problem)
        ),
    )


def scores(model: Model, examples: Sequence[Example]) -> LabelledScores:
    return model.score(texts_of(examples), labels_of(examples))
