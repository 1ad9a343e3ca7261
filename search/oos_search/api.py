"""What Python callers and the command line share."""

import os
from typing import Any

from oos_search.process.progress import Progress
from oos_search.registry.catalogue import ModelCatalogue
from oos_search.results.schema import Result, SearchResult
from oos_search.runs import runner
from oos_search.settings.base import Settings
from oos_search.settings.request import KINDS
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.errors import InputError
from oos_trainers.model.model import Model
from oos_trainers.model_selection.splits import with_calibration_rows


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
    return ModelCatalogue(workspace, tracking_uri).load(os.fspath(model))


def _start(settings: Settings, quiet: bool, detach: bool) -> Result:
    """With the id of a search that the workspace has already, carry that one on."""
    earlier = Workspace(settings.workspace).find(settings.id) if settings.id else None
    if earlier:
        return runner.repeat(earlier, settings, Progress(quiet), detach)
    input_files = settings.input_files()
    splits = input_files.splits(embedder_is_chosen=bool(settings.embedder))
    if target_rate := settings.target_rate:
        splits = with_calibration_rows(splits, target_rate)
    return runner.start(
        settings.for_language(input_files.data.language), splits, Progress(quiet), detach
    )
