"""The rows that set a model's threshold. They stay with its run, not in the model that ships."""

from dataclasses import dataclass

from oos_search.data.examples import Example
from oos_trainers.objective import Objective


@dataclass(frozen=True)
class Calibration:
    objective: Objective
    examples: list[Example]
