"""The rows that picked a model. They stay with its run, not in the model that ships."""

from dataclasses import dataclass

from oos_search.data.examples import Example
from oos_trainers.objective import Objective


@dataclass(frozen=True)
class ValidationRows:
    objective: Objective
    examples: list[Example]
