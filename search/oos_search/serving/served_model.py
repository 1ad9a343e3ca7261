"""The model being served. A new champion replaces it between requests."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from oos_search.registry.catalogue import ModelCatalogue, is_folder
from oos_trainers.model.model import Model
from oos_trainers.model.prediction import Prediction
from oos_trainers.model.storage import load

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    name: str
    version: int | None
    """The registered version, or None if the model was loaded from a folder."""


@dataclass(frozen=True)
class PredictResponse:
    model: Identity
    predictions: list[Prediction]


class ServedModel:
    def __init__(self, reference: str, models: ModelCatalogue) -> None:
        self._reference, self._registry = reference, None
        # One batch already fills every core, and a tokenizer must not be shared between threads.
        self._predict_lock = threading.Lock()
        self._current: tuple[Identity, Model]
        if is_folder(reference):
            self._current = Identity(reference, None), load(reference)
            return
        with models.opened() as store:
            from oos_search.registry.versions import Registry

            self._registry = Registry(store)
            version = self._registry.find(reference)
            self._current = Identity(version.name, version.number), self._registry.model(version)

    @property
    def identity(self) -> Identity:
        return self._current[0]

    def answer(self, texts: Sequence[str]) -> PredictResponse:
        with self._predict_lock:
            identity, model = self._current
            return PredictResponse(identity, model.predict(texts))

    def follow_alias(self) -> None:
        """Switch to the version that the reference now points to, if it has changed.

        The old version keeps serving until the new one is loaded, and stays if loading fails.
        """
        if self._registry is None:
            return
        version = self._registry.find(self._reference)
        if (identity := Identity(version.name, version.number)) != self.identity:
            self._current = identity, self._registry.model(version)
            logger.warning("Now serving version %d.", version.number)
