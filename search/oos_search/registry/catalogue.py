"""Finds a model by path or registered name, and runs the commands that act on registered ones."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock

from oos_search.process.library_output import library_output_to
from oos_search.registry.references import CHALLENGER, local_copy
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import Example
from oos_trainers.errors import InputError
from oos_trainers.model import storage
from oos_trainers.model.model import Model

if TYPE_CHECKING:
    from oos_search.results import AddedClasses, Recalibrated, RegisteredModel
    from oos_search.tracking.store import Store
    from oos_trainers.calibration.target_rate import TargetRate


def is_folder(reference: str) -> bool:
    # A folder that merely shares a model's name must not hide the model.
    is_path = os.sep in reference and ":" not in reference
    return is_path or any(Path(reference, n).exists() for n in (storage.MANIFEST, storage.FITTED))


@dataclass(frozen=True)
class ModelCatalogue:
    """The models of a workspace or a tracking server. MLflow is imported only when needed."""

    workspace: str | os.PathLike[str] | None = None
    tracking_uri: str | None = None

    def load(self, reference: str) -> Model:
        if is_folder(reference):
            return storage.load(reference)
        space = Workspace(self.workspace)
        is_own_store = space.store_uri(self.tracking_uri) == space.database_uri
        if is_own_store and (folder := local_copy(space, reference)):
            return storage.load(folder)
        with self.for_reading().opened() as store:
            from oos_search.registry.versions import Registry

            registry = Registry(store)
            return registry.model(registry.find(reference))

    def add_rows(self, reference: str, examples: Sequence[Example]) -> "AddedClasses":
        with self.taking_turns() as store:
            from oos_search.registry.new_rows import add_rows

            return add_rows(store, reference, examples)

    def calibrate(
        self,
        reference: str,
        target_rate: "TargetRate | None",
        examples: Sequence[Example],
        protect: Sequence[str] = (),
        min_precision: float | None = None,
    ) -> "Recalibrated":
        with self.taking_turns() as store:
            from oos_search.registry.recalibration import recalibrate

            return recalibrate(store, reference, target_rate, examples, protect, min_precision)

    def promote(
        self, reference: str, force: bool, iser_tolerance: float | None
    ) -> "RegisteredModel":
        """Promote a version if it passes the gate or is forced. A bare name means `@challenger`."""
        with self.opened() as store:
            from oos_search.registry.promotion import Promotion
            from oos_search.registry.versions import Registry
            from oos_trainers.model_selection.gate import ISER_TOLERANCE, Verdict

            version = Registry(store).find(reference, CHALLENGER)
            if force:
                return Promotion(store).apply_verdict(version, Verdict(True, "--force was given"))
            tolerance = ISER_TOLERANCE if iser_tolerance is None else iser_tolerance
            return Promotion(store).challenge(version, tolerance)

    def rollback(self, reference: str) -> "RegisteredModel":
        with self.opened() as store:
            from oos_search.registry.promotion import Promotion
            from oos_search.registry.versions import Registry

            registry = Registry(store)
            return Promotion(store).rollback(registry.find(registry.find(reference).name))

    def for_reading(self) -> Self:
        """The same models. Even reading a store writes locks, so a read-only one is copied."""
        space = Workspace(self.workspace)
        if not space.root.is_dir() or os.access(space.root, os.W_OK):
            return self
        copy = Workspace(tempfile.mkdtemp(prefix="oos-workspace-"))
        atexit.register(shutil.rmtree, copy.root, ignore_errors=True)
        if space.database.exists():
            shutil.copyfile(space.database, copy.database)
            copy.artifacts.symlink_to(space.artifacts)
        return replace(self, workspace=copy.root)

    @contextmanager
    def taking_turns(self) -> Iterator["Store"]:
        """Of two changes to a champion, the second must start from the result of the first."""
        with self.opened() as store, FileLock(store.workspace.root / "changes.lock"):
            yield store

    @contextmanager
    def opened(self, create: bool = False) -> Iterator["Store"]:
        space = Workspace(self.workspace)
        if not create:
            space.require_store(self.tracking_uri, holding="models")

        from oos_search.tracking.store import Store, explaining_failures

        try:
            with explaining_failures(), library_output_to(space.log):
                yield Store(space, self.tracking_uri)
        except OSError as error:
            raise InputError(f"Cannot use the workspace ({error}). Check --workspace.") from error
