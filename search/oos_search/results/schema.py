"""What a search returns, and prints with `--json`."""

from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel

from oos_trainers.calibration.operating_point import OperatingPoint
from oos_trainers.metrics.intervals import Lead
from oos_trainers.metrics.summary import Metrics

State: TypeAlias = Literal["running", "finished", "stopped", "failed"]


class TrialCounts(BaseModel):
    completed: int = 0
    stopped_early: int = 0
    failed: int = 0


class RankedTrial(BaseModel):
    """A trial at its best step, with its validation figures."""

    trial: int
    method: str
    params: dict[str, Any]
    run_id: str | None = None
    metrics: dict[str, float]


class Baseline(RankedTrial):
    test: Metrics | None
    winner_lead: Lead
    """In the objective, on the test rows if they are of both kinds."""


class RegisteredModel(BaseModel):
    name: str
    version: int
    promoted: bool
    reason: str
    path: Path
    """A folder that `oos_trainers.load` opens."""


class AddedClasses(BaseModel):
    added: tuple[str, ...]
    before: Metrics
    """On the old version's validation rows."""
    after: Metrics
    """On those, and the rows of the new classes that were held out."""
    threshold: float
    model: RegisteredModel


class Recalibrated(BaseModel):
    operating_point: OperatingPoint
    threshold: float
    model: RegisteredModel
    warnings: list[str]


class SweepResult(BaseModel):
    search: str
    state: State
    run_id: str | None = None
    trials: TrialCounts
    table: list[dict[str, str | int | float | None]]
    csv: Path
    plot: Path
    warnings: list[str]


class SearchResult(BaseModel):
    search: str
    state: State
    objective: str
    run_id: str | None = None
    trials: TrialCounts = TrialCounts()
    encodings_screened: int = 0
    stand_in_classes: list[str] = []
    """The classes that played out-of-scope rows in the `validation` figures, if any had to."""
    best: RankedTrial | None = None
    why: str | None = None
    """Why `best` won. It need not lead the leaderboard."""
    leaderboard: list[RankedTrial] = []
    baseline: Baseline | None = None
    validation: Metrics | None = None
    test: Metrics | None = None
    threshold: float | None = None
    operating_point: OperatingPoint | None = None
    model: RegisteredModel | None = None
    missed: list[str] = []
    """The required rates that the winner does not meet."""
    error: str | None = None
    warnings: list[str] = []

    def metrics(self) -> dict[str, float]:
        validation = self.validation.rates("validation_") if self.validation else {}
        return validation | (self.test.rates("test_") if self.test else {})


Result: TypeAlias = SearchResult | SweepResult
