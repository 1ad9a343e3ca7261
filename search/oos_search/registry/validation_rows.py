"""The rows that a model was selected and calibrated on. They are stored with its run."""

from dataclasses import dataclass, field

from oos_trainers.core.examples import Example
from oos_trainers.metrics.objective import Objective


@dataclass(frozen=True)
class ValidationRows:
    objective: Objective
    examples: list[Example]
    training: list[Example] = field(default_factory=list)
    """Training rows that are like the validation rows. The gate uses their left-out scores too."""
    calibration: list[Example] = field(default_factory=list)
    reviewed: list[Example] = field(default_factory=list)
