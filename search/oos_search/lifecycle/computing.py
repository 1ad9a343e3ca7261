"""Computes a search's outcome from its settings and splits. This phase needs Ray."""

from collections.abc import Callable
from typing import Any, Final

from oos_search.process.environment import environment
from oos_search.process.progress import Progress
from oos_search.ray_backend.workers import Workers
from oos_search.results import Result
from oos_search.search.context import SearchContext
from oos_search.search.flow import run_search
from oos_search.search.sweeps.detectors import sweep_openness, sweep_tail_size
from oos_search.search.sweeps.encodings import sweep_encodings
from oos_search.settings.base import Settings
from oos_search.settings.search import SearchSettings
from oos_search.settings.sweeps import EncodingsSettings, OpennessSettings, TailSizeSettings
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder
from oos_trainers.model_selection.splits import Splits

FLOWS: Final[dict[type[Settings], Callable[[Any, Splits, SearchContext], Result]]] = {
    SearchSettings: run_search,
    EncodingsSettings: sweep_encodings,
    TailSizeSettings: sweep_tail_size,
    OpennessSettings: sweep_openness,
}


def compute(folder: SearchFolder, settings: Settings, progress: Progress, workers: Workers) -> None:
    if not folder.outcome.exists():
        splits = records.read(folder.splits, Splits)
        for warning in splits.warnings:
            progress.warn(warning)
        context = SearchContext(settings, folder, progress, workers)
        with environment(**{"CUDA_VISIBLE_DEVICES": ""} if settings.gpus_per_trial == 0 else {}):
            records.write(folder.outcome, FLOWS[type(settings)](settings, splits, context))
