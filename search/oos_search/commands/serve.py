"""A served model that follows an alias of the registry."""

import logging

from oos_search.registry.catalogue import ModelCatalogue, is_folder
from oos_trainers.serving.served_model import ModelIdentity, ServedModel

logger = logging.getLogger(__name__)


def served_model(reference: str, models: ModelCatalogue) -> ServedModel:
    if is_folder(reference):
        return ServedModel.of_folder(reference)
    return _RegisteredModel(reference, models)


class _RegisteredModel(ServedModel):
    def __init__(self, reference: str, models: ModelCatalogue) -> None:
        with models.for_reading().opened() as store:
            from oos_search.registry.versions import Registry

            self._reference, self._registry = reference, Registry(store)
            version = self._registry.find(reference)
            super().__init__(
                ModelIdentity(version.name, version.number), self._registry.model(version)
            )

    def refresh(self) -> None:
        """The old version keeps serving until the new one is loaded, and stays if loading fails."""
        version = self._registry.find(self._reference)
        if (identity := ModelIdentity(version.name, version.number)) != self.current[0]:
            self.current = identity, self._registry.model(version)
            logger.warning("Now serving version %d.", version.number)
