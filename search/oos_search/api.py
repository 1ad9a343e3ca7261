"""What Python callers and the command line share.

Slow imports wait inside the functions, so that a mistake in the input is reported at once.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oos_search.chatter import chatter_to
from oos_search.data.examples import Example, labels_of, texts_of
from oos_search.data.faults import unknown_labels
from oos_search.progress import Progress
from oos_search.result import AddedClasses, Figures, Result, SearchResult
from oos_search.settings import SearchSettings, Settings
from oos_search.workspace import Workspace
from oos_trainers.errors import InputError
from oos_trainers.model import Model

if TYPE_CHECKING:
    from oos_search.tracking.store import Store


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
    from oos_search.order import KINDS

    return _start(KINDS[kind][0].gather(options), quiet, detach)


def load(
    model: str | os.PathLike[str],
    *,
    workspace: str | os.PathLike[str] | None = None,
    tracking_uri: str | None = None,
) -> Model:
    """Open a registered name (its champion), a `models:/` URI or a saved model's folder."""
    from oos_trainers import storage

    reference = os.fspath(model)
    # A folder that merely shares a model's name must not hide the model.
    if Path(reference, storage.MANIFEST).exists() or (os.sep in reference and ":" not in reference):
        return storage.load(reference)

    from oos_search.tracking.registry import Registry

    with _store_of_models(workspace, tracking_uri) as store:
        registry = Registry(store)
        return storage.load(registry.folder(registry.find(reference)))


def add_class(model: str, examples: Sequence[Example], **where: Any) -> AddedClasses:
    from oos_search.new_classes import add_classes

    with _store_of_models(**where) as store:
        return add_classes(store, model, examples)


def evaluate(model: Model, examples: Sequence[Example]) -> Figures:
    """The model's error rates at its own threshold."""
    progress = Progress()
    for fault in unknown_labels(examples, model.classes, "evaluated"):
        progress.warn(fault)
    return Figures.of(model.score(texts_of(examples), labels_of(examples)), model.threshold)


def _start(settings: Settings, quiet: bool, detach: bool) -> Result:
    """With the id of a search that the workspace has already, carry that one on."""
    earlier = Workspace(settings.workspace).find(settings.id) if settings.id else None
    if earlier:
        from oos_search.conductor import repeat

        return repeat(earlier, settings, Progress(quiet), detach)
    splits = settings.read_splits()

    from oos_search.conductor import start

    return start(settings, splits, Progress(quiet), detach)


@contextmanager
def _store_of_models(
    workspace: str | os.PathLike[str] | None = None, tracking_uri: str | None = None
) -> Iterator["Store"]:
    space = Workspace(workspace)
    if space.store_uri(tracking_uri) == space.database_uri and not space.database.exists():
        raise InputError(f"{space.root} holds no models. Run a search, or name a --workspace.")

    from oos_search.tracking.store import STORE_ERRORS, Store, explained

    try:
        with chatter_to(space.log):
            yield Store(space, tracking_uri)
    except STORE_ERRORS as error:
        raise explained(error) from error
    except OSError as error:
        raise InputError(f"Cannot use the workspace ({error}). Check --workspace.") from error
