"""What a method may learn from. Test rows are not part of it, so no method can see them."""

from dataclasses import dataclass

from oos_trainers.objective import Objective
from oos_trainers.rows import Rows


@dataclass(frozen=True)
class Problem:
    """Every class has a training row, and every training row has a class."""

    classes: tuple[str, ...]
    train: Rows
    validation: Rows
    objective: Objective

    @property
    def n_classes(self) -> int:
        return len(self.classes)
