"""A trial's proposal, steps and record, and the two interfaces that the controller connects."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal, Protocol, TypeAlias

from oos_trainers.core.arrays import Floats
from oos_trainers.detectors.base import Detector
from oos_trainers.training.candidate import Candidate, TrialScores

TrialState: TypeAlias = Literal["completed", "stopped_early", "failed"]

KEPT_ITS_START: Final = "kept its start"


@dataclass(frozen=True)
class Proposal:
    number: int
    method: str
    params: dict[str, Any]
    """Every field of the method."""
    seed: int
    draws: dict[str, Any] = field(default_factory=dict)
    """What the sampler chose to arrive at `params`."""
    is_baseline: bool = False
    is_default: bool = False
    is_in_portfolio: bool = False

    @property
    def is_sampled(self) -> bool:
        return not (self.is_baseline or self.is_default or self.is_in_portfolio)


@dataclass(frozen=True, repr=False)  # Tune formats each report twice for a disabled log.
class Step:
    """What a trial reports after each stretch of training."""

    metrics: dict[str, float]
    """Includes `loss`, which ranks steps and trials."""
    classes: tuple[str, ...]
    codes: Floats
    candidate: Candidate | TrialScores | None
    """Sent only with a trial's best step so far. A member of an ensemble sends no weights."""
    links: dict[str, str] = field(default_factory=dict)
    """The classifier's `tags`, and for CES whether it has moved its codes."""
    rule: Detector | None = None
    """The detector, if it is one whose topology is logged."""
    start_codes: Floats | None = None
    """For CES, the codes that it began with."""


@dataclass(frozen=True)
class TrialRecord:
    proposal: Proposal
    state: TrialState
    history: list[dict[str, float]]
    """The metrics of each step."""
    started: float
    ended: float
    node: str | None = None
    error: str | None = None
    links: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    """The time that the worker spent on the trial, excluding waits for the controller."""

    @cached_property
    def best_step(self) -> int:
        return min(range(len(self.history)), key=lambda step: self.history[step]["loss"])

    @property
    def metrics(self) -> dict[str, float]:
        return self.history[self.best_step]


class TrialSource(Protocol):
    """Decides what to try. Runs in the controller's process."""

    def propose(self) -> Proposal | None:
        """The next trial, or None when there are no more."""

    def learn(self, record: TrialRecord) -> None: ...


class TrialTask(Protocol):
    """Runs a proposal. It is sent to each worker once, with its data."""

    def steps(self, proposal: Proposal) -> Iterator[Step]: ...
