"""Chooses a search's embedders: the cheapest, and then each dearer one that is clearly better."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Final

from oos_search.search.context import Features, SearchContext
from oos_search.settings.presets import PRESETS, characters_read
from oos_search.settings.search import SearchSettings
from oos_search.workspace import records
from oos_trainers.core.rows import texts_of
from oos_trainers.core.text import clean
from oos_trainers.errors import InputError, OutageError
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.methods.fusion import Fusion
from oos_trainers.model_selection.problems import make_problem
from oos_trainers.model_selection.splits import Splits
from oos_trainers.model_selection.trial import run_trial

BUDGET_SHARE: Final = 0.75
"""The share of `--time-budget` that trying embedders may take."""
TIMED_TEXTS: Final = 48


@dataclass(frozen=True)
class EmbedderChoice:
    """It is stored, so that a resumed search goes on with the same features."""

    chosen: tuple[str, ...] = ()
    """Empty if the user named the embedders."""
    losses: dict[str, float] = field(default_factory=dict)
    """For each embedder that was tried, the default's loss with it and the earlier choices."""
    seconds: float = 0


def choose_embedders(
    settings: SearchSettings, splits: Splits, context: SearchContext
) -> tuple[Features, EmbedderChoice]:
    context.progress.stage("Loading the embedder")
    if settings.embedder:
        return context.features(settings.embedder), EmbedderChoice()
    if context.folder.features.exists():
        choice = records.read(context.folder.features, EmbedderChoice)
        return context.features(choice.chosen), choice
    features, choice = _try_embedders(settings, splits, context)
    records.write(context.folder.features, choice)
    return features, choice


def _try_embedders(
    settings: SearchSettings, splits: Splits, context: SearchContext
) -> tuple[Features, EmbedderChoice]:
    preset, progress = PRESETS[settings.preset], context.progress
    first, *others = preset.english_embedders if splits.is_english else preset.other_embedders
    features = _opened(first, context) if first != DEFAULT_EMBEDDER else None
    features = features or context.features([DEFAULT_EMBEDDER])
    rows = splits.train + splits.made_up + splits.reviewed + splits.validation + splits.taught
    if characters_read(texts_of(rows)) > preset.characters and not settings.time_budget:
        others = []
    losses: dict[str, float] = {}
    if others:
        progress.stage("Embedding")
        losses[features.embedders[0].source] = _loss(features, splits, settings)

    started, budget = time.monotonic(), BUDGET_SHARE * (settings.time_budget or math.inf)
    for source in others:
        if source in losses or time.monotonic() - started > budget:
            continue
        progress.stage(f"Trying the embedder {source}")
        if (added := _opened(source, context)) is None:
            continue
        if (
            settings.time_budget
            and time.monotonic() - started + _seconds_to_embed(added, splits) > budget
        ):
            progress.stage(f"There is no time for {source}")
            continue
        joined = replace(features, embedders=features.embedders + added.embedders)
        to_beat = losses[features.embedders[-1].source] * (1 - preset.embedder_gain)
        losses[source] = _loss(joined, splits, settings)
        if losses[source] < to_beat:
            features = joined
    chosen = tuple(embedder.source for embedder in features.embedders)
    return features, EmbedderChoice(chosen, losses, time.monotonic() - started)


def _opened(source: str, context: SearchContext) -> Features | None:
    try:
        return context.features([source])
    except (InputError, OutageError):
        context.progress.warn(
            f"Cannot load the embedder {source}, so the search goes on without it. "
            "An embedder needs the network the first time."
        )
        return None


def _loss(features: Features, splits: Splits, settings: SearchSettings) -> float:
    problem = make_problem(splits, features.cached, settings.objective)
    trial = run_trial(Fusion(), problem.sample(settings.seed), settings.seed)
    return trial.scores.loss(settings.objective)


def _seconds_to_embed(features: Features, splits: Splits) -> float:
    """Project the time for the texts that are not cached yet, from the time for a few of them."""
    [embedder], [cached] = features.embedders, features.cached
    texts = [embedder.task_prompt + clean(row.text) for row in splits.train + splits.validation]
    if not (missing := cached.count_missing(texts)):
        return 0
    sample, started = texts[:: 1 + len(texts) // TIMED_TEXTS], time.monotonic()
    embedder(sample)
    return (time.monotonic() - started) * missing / len(sample)
