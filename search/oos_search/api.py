"""What Python callers and the command line share."""

import os
from typing import Any

from oos_search import conductor
from oos_search.data.splits import with_calibration_rows
from oos_search.models.catalogue import Models
from oos_search.order import KINDS
from oos_search.progress import Progress
from oos_search.result import Result, SearchResult
from oos_search.settings.base import Settings
from oos_search.settings.search import SearchSettings
from oos_search.workspace import Workspace
from oos_trainers.errors import InputError
from oos_trainers.model import Model


def launch(
    data: str | os.PathLike[str] | None = None,
    *,
    quiet: bool = False,
    detach: bool = False,
    **options: Any,
) -> SearchResult:
    """Search for the best model of `data`, register it, and promote it if it is the best so far.

    The options are the flags of `oos-search launch`: `launch("intents.csv", trials=32,
    method=["max", "random-encoding"], time_budget="10m")`. Raises `InputError` for bad input.
    """
    result = _start(SearchSettings.gather({"data": data, **options}), quiet, detach)
    if not isinstance(result, SearchResult):
        raise InputError(f"{result.search} is a sweep. Choose another --id.")
    return result


def sweep(kind: str, *, quiet: bool = False, detach: bool = False, **options: Any) -> Result:
    """The options are the flags of `oos-search sweep KIND`."""
    return _start(KINDS[kind].gather(options), quiet, detach)


def load(
    model: str | os.PathLike[str],
    *,
    workspace: str | os.PathLike[str] | None = None,
    tracking_uri: str | None = None,
) -> Model:
    """Open a registered name (its champion), a `models:/` URI or a saved model's folder."""
    return Models(workspace, tracking_uri).load(os.fspath(model))


def _start(settings: Settings, quiet: bool, detach: bool) -> Result:
    """With the id of a search that the workspace has already, carry that one on."""
    earlier = Workspace(settings.workspace).find(settings.id) if settings.id else None
    if earlier:
        return conductor.repeat(earlier, settings, Progress(quiet), detach)
    intake = settings.intake()
    splits = intake.splits(embedder_is_chosen=bool(settings.embedder))
    if promise := settings.promise:
        splits = with_calibration_rows(splits, promise)
    return conductor.start(
        settings.for_language(intake.data.language), splits, Progress(quiet), detach
    )
