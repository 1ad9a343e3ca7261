"""What a search returns, and prints with `--json`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel

from oos_trainers.intervals import Interval, Lead, intervals
from oos_trainers.metrics import Scored
from oos_trainers.operating_point import OperatingPoint

State: TypeAlias = Literal["running", "finished", "stopped", "failed"]


class Figures(BaseModel):
    """Error rates on one set of rows. A rate is None without the rows that it needs."""

    rows: int
    oos_rows: int
    eer: float | None
    far: float | None
    frr: float | None
    iser: float | None
    auroc: float | None
    macro_f1: float
    pooled_f1: float
    intervals: dict[str, Interval]
    """95 %, by the name of the rate."""

    @classmethod
    def of(cls, scored: Scored, threshold: float) -> Self:
        rates = scored.rates(threshold)
        return cls(**asdict(rates), intervals=intervals(scored, rates))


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
    test: Figures | None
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
    before: Figures
    """On the old version's validation rows."""
    after: Figures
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
    validation: Figures | None = None
    test: Figures | None = None
    threshold: float | None = None
    operating_point: OperatingPoint | None = None
    model: RegisteredModel | None = None
    missed: list[str] = []
    """The required rates that the winner does not meet."""
    error: str | None = None
    warnings: list[str] = []

    def metrics(self) -> dict[str, float]:
        return {
            f"{side}_{name}": value
            for side, figures in (("validation", self.validation), ("test", self.test))
            for name, value in figures or ()
            if isinstance(value, float)
        }


Result: TypeAlias = SearchResult | SweepResult
