"""A trial's proposal, steps and record, and the two interfaces that the controller connects."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal, Protocol, TypeAlias

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.detectors.base import Detector

TrialState: TypeAlias = Literal["completed", "stopped_early", "failed"]
Role: TypeAlias = Literal["baseline", "default", "portfolio", "comparison", "target", "sampled"]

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
    role: Role = "sampled"
    """A comparison has the default's settings, but for its encoding, detector or method.

    A target has the default settings of tuning, but for the encoding that it tunes toward.
    """
    uses_gpu: bool = False

    @property
    def is_baseline(self) -> bool:
        return self.role == "baseline"

    @property
    def is_sampled(self) -> bool:
        return self.role == "sampled"


@dataclass(frozen=True, repr=False)  # Tune formats each report twice for a disabled log.
class Step:
    """What a trial reports after each stretch of training."""

    metrics: dict[str, float]
    """Includes `loss`, which ranks steps and trials."""
    classes: tuple[str, ...]
    codes: Floats
    trial: Component | None = None
    """What the journal keeps if this is the best step. It is sent only with the best so far."""
    tags: dict[str, str] = field(default_factory=dict)
    """The classifier's `tags`, and for CES whether it has moved its codes."""
    rule: Detector | None = None
    """The detector, if it is one whose topology is logged."""
    start_codes: Floats | None = None
    """For CES, the codes that it began with."""
    is_preview: bool = False
    """Whether it only measures a training under way. Previews come before all other steps."""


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
    tags: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    """The time that the worker spent on the trial, excluding waits for the controller."""
    previews: int = 0
    """How many of its first steps are previews."""

    @property
    def has_result(self) -> bool:
        """Whether it got past its previews, and did not fail."""
        return self.state != "failed" and len(self.history) > self.previews

    @cached_property
    def best_step(self) -> int:
        """A preview counts only if there is no other step."""
        steps = range(len(self.history))
        return min(steps, key=lambda step: (step < self.previews, self.history[step]["loss"]))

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
