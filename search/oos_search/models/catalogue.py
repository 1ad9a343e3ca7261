"""Models by the names that users give them, and the commands that act on a registered one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from oos_search.data.examples import Example
from oos_search.process.chatter import chatter_to
from oos_search.result import AddedClasses, Recalibrated, RegisteredModel
from oos_search.workspace import Workspace
from oos_trainers import storage
from oos_trainers.errors import InputError
from oos_trainers.gate import ISER_TOLERANCE, Verdict
from oos_trainers.model import Model
from oos_trainers.promise import Promise

if TYPE_CHECKING:
    from oos_search.tracking.store import Store


def is_folder(reference: str) -> bool:
    # A folder that merely shares a model's name must not hide the model.
    is_path = os.sep in reference and ":" not in reference
    return is_path or any(Path(reference, n).exists() for n in (storage.MANIFEST, storage.FITTED))


@dataclass(frozen=True)
class Models:
    """Those of a workspace or a tracking server. MLflow is imported only once it is needed."""

    workspace: str | os.PathLike[str] | None = None
    tracking_uri: str | None = None

    def load(self, reference: str) -> Model:
        if is_folder(reference):
            return storage.load(reference)
        with self.opened() as store:
            from oos_search.tracking.registry import Registry

            registry = Registry(store)
            return registry.model(registry.find(reference))

    def add_classes(self, reference: str, examples: Sequence[Example]) -> AddedClasses:
        with self.opened() as store:
            from oos_search.models.new_classes import add_classes

            return add_classes(store, reference, examples)

    def calibrate(
        self, reference: str, promise: Promise, examples: Sequence[Example]
    ) -> Recalibrated:
        with self.opened() as store:
            from oos_search.models.recalibration import recalibrate

            return recalibrate(store, reference, promise, examples)

    def promote(self, reference: str, force: bool, iser_tolerance: float | None) -> RegisteredModel:
        """A bare name stands for its challenger."""
        with self.opened() as store:
            from oos_search.models.promotion import Promotion
            from oos_search.tracking.registry import CHALLENGER, Registry

            version = Registry(store).find(reference, CHALLENGER)
            if force:
                return Promotion(store).decree(version, Verdict(True, "--force was given"))
            tolerance = ISER_TOLERANCE if iser_tolerance is None else iser_tolerance
            return Promotion(store).challenge(version, tolerance)

    def rollback(self, reference: str) -> RegisteredModel:
        with self.opened() as store:
            from oos_search.models.promotion import Promotion
            from oos_search.tracking.registry import Registry

            registry = Registry(store)
            return Promotion(store).rollback(registry.find(registry.find(reference).name))

    @contextmanager
    def opened(self) -> Iterator["Store"]:
        space = Workspace(self.workspace)
        space.require_store(self.tracking_uri, holding="models")

        from oos_search.tracking.store import Store, explaining_failures

        try:
            with explaining_failures(), chatter_to(space.log):
                yield Store(space, self.tracking_uri)
        except OSError as error:
            raise InputError(f"Cannot use the workspace ({error}). Check --workspace.") from error
