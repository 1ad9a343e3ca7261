"""The Python API, which the command line also calls."""

import os
from typing import Any

from oos_search.lifecycle import runner
from oos_search.lifecycle.carrying_over import carried_over
from oos_search.process.progress import Progress
from oos_search.registry.catalogue import ModelCatalogue
from oos_search.results import Result, SearchResult
from oos_search.settings.base import Settings
from oos_search.settings.request import KINDS
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.errors import InputError
from oos_trainers.model.model import Model
from oos_trainers.teaching.teacher import Teacher, TeacherLike


def launch(
    data: str | os.PathLike[str] | None = None,
    *,
    quiet: bool = False,
    detach: bool = False,
    **options: Any,
) -> SearchResult:
    """Search for the best model of `data`, register it, and promote it if it is the best so far.

    Parameters
    ----------
    data : str or path, optional
        The labelled texts: a table or a chatbot export, as a path or a URL. It may be left out
        only if the `config` file names it.
    quiet : bool, default=False
        Whether to hide the progress display and warnings. The result still lists the warnings.
    detach : bool, default=False
        Whether to return as soon as the job is submitted. This needs the `cluster` option.
    **options
        The flags of `oos-search launch`, with underscores for hyphens, such as `trials=32`,
        `method=["max", "random-encoding"]` or `time_budget="10m"`. If the workspace already has
        a search with the given `id`, it is resumed, or returned at once if it has finished.
        `teacher` may also be a function that takes a prompt and returns the reply.

    Returns
    -------
    SearchResult
        The winning trial, its metrics and the registered model. A detached search that is still
        running has none of these yet.

    Raises
    ------
    InputError
        If a file or an option cannot be used.
    SearchFailedError
        If the search cannot be finished, for example because every trial failed.

    Examples
    --------
    >>> import oos_search
    >>> result = oos_search.launch(
    ...     "examples/bike_share.csv", preset="fast", trials=2, id="first", quiet=True
    ... )
    >>> result.state
    'finished'
    >>> result.model.name
    'bike_share'
    """
    function = options.pop("teacher") if callable(options.get("teacher")) else None
    result = _start(SearchSettings.gather({"data": data, **options}), quiet, detach, function)
    if not isinstance(result, SearchResult):
        raise InputError(f"{result.search} is a sweep. Choose another --id.")
    return result


def sweep(kind: str, *, quiet: bool = False, detach: bool = False, **options: Any) -> Result:
    """Run a sweep. The options are the flags of `oos-search sweep KIND`."""
    return _start(KINDS[kind].gather(options), quiet, detach)


def load(
    model: str | os.PathLike[str],
    *,
    workspace: str | os.PathLike[str] | None = None,
    tracking_uri: str | None = None,
) -> Model:
    """Load a model from the registry or from a folder.

    Parameters
    ----------
    model : str or path
        A registered name, which means its champion, a `models:/` URI, or a saved model's folder.
    workspace : str or path, optional
        The workspace that the model was registered in. The default is `./oos-workspace`.
    tracking_uri : str, optional
        The MLflow store to look in. The default is `MLFLOW_TRACKING_URI` if that is set, and
        otherwise the workspace's own store.

    Returns
    -------
    Model
        The model, ready to predict.

    Raises
    ------
    InputError
        If the model does not exist or cannot be read.

    Examples
    --------
    >>> import oos_search
    >>> result = oos_search.launch(
    ...     "examples/bike_share.csv", preset="fast", trials=2, id="first", quiet=True
    ... )
    >>> model = oos_search.load("bike_share")
    >>> model.predict(["my bike will not unlock"])[0].label
    'unlock_problem'
    """
    return ModelCatalogue(workspace, tracking_uri).load(os.fspath(model))


def _start(
    settings: Settings, quiet: bool, detach: bool, function: TeacherLike | None = None
) -> Result:
    """Start a search or sweep, or resume the one in the workspace that has the same id."""
    existing = Workspace(settings.workspace).find(settings.id) if settings.id else None
    if existing:
        return runner.repeat(existing, settings, Progress(quiet), detach)
    splits, progress = settings.splits(), Progress(quiet)
    if isinstance(settings, SearchSettings):
        asked, limits = (
            function or settings.teacher,
            (settings.teacher_max_calls, settings.teacher_timeout),
        )
        teacher = Teacher(asked, settings.teacher_url, *limits) if asked else None
        if teacher:
            progress.stage("Asking the teacher")
        settings, splits = carried_over(settings, splits, teacher)
    if unchanged := runner.unchanged_search(settings, splits):
        progress.warn(f"Nothing has changed since search {unchanged.id}, so its result stands.")
        return runner.resume(unchanged, progress)
    return runner.start(settings, splits, progress, detach)
