"""The model that an endpoint answers with."""

from dataclasses import dataclass

from oos_trainers.model.model import Model
from oos_trainers.model.prediction import Prediction
from oos_trainers.model.storage import load


@dataclass(frozen=True)
class ModelIdentity:
    name: str
    version: int | None
    """The registered version, or None if the model was loaded from a folder."""


@dataclass(frozen=True)
class Answers:
    model: ModelIdentity
    predictions: list[Prediction]


class ServedModel:
    def __init__(self, identity: ModelIdentity, model: Model) -> None:
        self.current = identity, model
        """One attribute, so that another thread can replace both at once."""

    @staticmethod
    def of_folder(folder: str) -> "ServedModel":
        return ServedModel(ModelIdentity(folder, None), load(folder))

    def refresh(self) -> None:
        """Switch to a newer model, if there is one. A folder has none."""
