"""From a search's order and splits to its outcome. This is the half that needs Ray."""

from collections.abc import Callable
from typing import Any, Final

from oos_search import stored
from oos_search.data.splits import Splits
from oos_search.progress import Progress
from oos_search.result import Result
from oos_search.searches.flow import run_search
from oos_search.settings.base import Settings
from oos_search.settings.search import SearchSettings
from oos_search.settings.sweeps import EncodingsSettings, OpennessSettings, TailSizeSettings
from oos_search.sweeps.encodings import sweep_encodings
from oos_search.sweeps.openness import sweep_openness
from oos_search.sweeps.tail_size import sweep_tail_size
from oos_search.workbench import Workbench
from oos_search.workers.pool import Workers
from oos_search.workspace import SearchFolder

FLOWS: Final[dict[type[Settings], Callable[[Any, Splits, Workbench], Result]]] = {
    SearchSettings: run_search,
    EncodingsSettings: sweep_encodings,
    TailSizeSettings: sweep_tail_size,
    OpennessSettings: sweep_openness,
}


def compute(folder: SearchFolder, settings: Settings, progress: Progress, workers: Workers) -> None:
    if not folder.outcome.exists():
        splits = stored.read(folder.splits, Splits)
        for warning in splits.warnings:
            progress.warn(warning)
        bench = Workbench(settings, folder, progress, workers)
        stored.write(folder.outcome, FLOWS[type(settings)](settings, splits, bench))
