"""The settings of each kind of sweep."""

from typing import Annotated, Final, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, field_validator

from oos_search.settings.base import Settings
from oos_search.settings.fields import (
    Counts,
    Methods,
    listed,
)
from oos_trainers.detectors.medoid_voter import Distance
from oos_trainers.detectors.open_ensemble import VOTERS

DETECTORS: Final = ("head alone", "openmax", *VOTERS, "open-ensemble", "majority vote")
"""The detectors that the openness sweep compares, all on the same trained head."""

Distances = Annotated[tuple[Distance, ...], BeforeValidator(listed), Field(min_length=1)]


class EncodingsSettings(Settings):
    kind = "encodings"

    dimensions: Counts = ()
    trained: PositiveInt = 20
    screened: NonNegativeInt = 500
    method: Methods = ("softmax", "max", "one-hot-distance")


class DrawSettings(Settings):
    head: Literal["network", "kernel-ridge", "cnn"] = "network"
    draws: PositiveInt = 3
    frr: Annotated[float, Field(ge=0, lt=1)] = 0.2
    """The share of validation rows that the threshold rejects. None of them is out of scope."""


class TailSizeSettings(DrawSettings):
    kind = "tail-size"

    tail_size: Counts = (5, 10, 20, 50, 100)
    distance: Distances = ("eucos", "mahalanobis")
    k: Counts = (1, 3, 5, 10)
    known: PositiveInt = 50


class OpennessSettings(DrawSettings):
    kind = "openness"

    classes: Counts = ()
    known: Counts = (25, 50, 75, 100)
    method: Methods = ()

    @field_validator("method")
    @classmethod
    def _without_detectors(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in DETECTORS)
