"""What a trial that tuned an encoder keeps, so that no later fit has to tune it again."""

from dataclasses import dataclass

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component


@dataclass(frozen=True)
class Adapters(Component, kind="adapters"):
    whole: Floats
    """It has learnt every row, and ships."""
    by_fold: tuple[Floats, ...]
    """Each has learnt neither a fold of the classes nor a third of the other validation rows.

    They never answer a user, so they are kept in half precision.
    """
    targets: Floats
    """The codes that `whole` was last trained toward."""
