"""A trial, from proposal to record, and the two sides that the controller joins."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from oos_trainers.core.arrays import Floats
from oos_trainers.training.candidate import Candidate

TrialState: TypeAlias = Literal["completed", "stopped_early", "failed"]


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

    @property
    def is_sampled(self) -> bool:
        return not (self.is_baseline or self.is_default)


@dataclass(frozen=True, repr=False)  # Tune prints each report twice, for a log that is off.
class Step:
    """What a trial reports each time that it has trained some more."""

    metrics: dict[str, float]
    """Among them `loss`, which ranks steps and trials."""
    classes: tuple[str, ...]
    codes: Floats
    candidate: Candidate | None
    """Sent only with a trial's best step so far."""
    links: dict[str, str] = field(default_factory=dict)
    """What `Classifier.links` says of it."""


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
    """That its worker spent on it, without the waits for the controller."""

    @property
    def best_step(self) -> int:
        return min(range(len(self.history)), key=lambda step: self.history[step]["loss"])

    @property
    def metrics(self) -> dict[str, float]:
        return self.history[self.best_step]


class TrialSource(Protocol):
    """Decides what to try. Lives with the controller."""

    def propose(self) -> Proposal | None:
        """The next trial, or None when there are no more."""

    def learn(self, record: TrialRecord) -> None: ...


class TrialTask(Protocol):
    """Runs a proposal. Travels to each worker once, with its data."""

    def steps(self, proposal: Proposal) -> Iterator[Step]: ...
