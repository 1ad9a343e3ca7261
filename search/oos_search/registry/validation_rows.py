"""The rows that a model was selected on. They are stored with its run, not in the model."""

from dataclasses import dataclass

from oos_trainers.core.examples import Example
from oos_trainers.metrics.objective import Objective


@dataclass(frozen=True)
class ValidationRows:
    objective: Objective
    examples: list[Example]
