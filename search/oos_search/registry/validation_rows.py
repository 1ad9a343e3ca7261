"""The rows that picked a model. They stay with its run, not in the model that ships."""

from dataclasses import dataclass

from oos_trainers.core.examples import Example
from oos_trainers.metrics.objective import Objective


@dataclass(frozen=True)
class ValidationRows:
    objective: Objective
    examples: list[Example]
