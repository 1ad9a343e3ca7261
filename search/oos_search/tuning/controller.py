"""Runs a trial source's trials on Ray Tune, independently of any method or data type."""

import logging
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, Final

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.schedulers import ASHAScheduler, FIFOScheduler
from ray.tune.search import Searcher

from oos_search.process.environment import environment
from oos_search.ray_backend.workers import Workers
from oos_search.tuning.actor import FIRST_RUNG, TrialActor
from oos_search.tuning.trial import Proposal, Step, TrialRecord, TrialSource, TrialState, TrialTask

TUNE_SWITCHES: Final = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",  # The journal is the record.
    "TUNE_MAX_PENDING_TRIALS_PG": "1000",  # `_Proposer` sets the real limit.
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",  # A trial's closing report has no loss.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Tune would swallow Ctrl-C and return as if finished.
}
RETRIES: Final = 3
"""How many times a trial is retried after its worker dies."""
_NO_CONTROLLER: Final[Any] = None
"""ASHA is passed Tune's controller, and never reads it."""

logger = logging.getLogger(__name__)


def run_trials(
    source: TrialSource,
    task: TrialTask,
    on_finish: Callable[[TrialRecord, Sequence[Step]], None],
    workers: Workers,
    earlier: Sequence[TrialRecord] = (),
    *,
    seconds: float | None = None,
    halving: bool = True,
) -> None:
    """Run until the source or the time runs out, passing each finished trial to `on_finish`."""
    # On exit, Tune warns for every trial about result files that `TUNE_SWITCHES` turns off.
    logging.getLogger("ray.tune.analysis").setLevel(logging.ERROR)
    deadline = time.monotonic() + (seconds or math.inf)
    lookahead = _Lookahead(source)
    with (
        environment(**TUNE_SWITCHES),
        tempfile.TemporaryDirectory(prefix="oos-tune-") as scratch,
    ):
        tune.run(
            TrialActor,
            config={"task": ray.put(task)},
            num_samples=-1,
            search_alg=_Proposer(lookahead, deadline, workers, earlier),
            scheduler=_Scheduler(deadline, halving, earlier),
            callbacks=[_Recorder(source, on_finish), lookahead],
            reuse_actors=True,
            max_failures=RETRIES,
            raise_on_failed_trial=False,
            storage_path=scratch,
            trial_dirname_creator=lambda trial: str(trial.trial_id),
            verbose=0,
        )


class _Lookahead(tune.Callback):
    """Fetches the next proposal once a trial has started, so no worker waits for the sampler."""

    def __init__(self, source: TrialSource) -> None:
        self._source, self._is_due = source, False
        self._ready: list[Proposal | None] = []

    def peek(self) -> Proposal | None:
        self._ready = self._ready or [self._source.propose()]
        return self._ready[0]

    def advance(self) -> None:
        self._ready = []

    def on_trial_start(self, iteration: int, trials: Any, trial: Trial, **info: Any) -> None:
        self._is_due = True  # Deferred: Tune calls this before it dispatches the trial.

    def on_step_end(self, iteration: int, trials: Any, **info: Any) -> None:
        if self._is_due:
            self._is_due = False
            self.peek()


class _Proposer(Searcher):
    def __init__(
        self,
        proposals: _Lookahead,
        deadline: float,
        workers: Workers,
        earlier: Sequence[TrialRecord],
    ) -> None:
        super().__init__()
        self._proposals, self._deadline = proposals, deadline
        self._needs = {uses_gpu: workers.resources(uses_gpu) for uses_gpu in (False, True)}
        # Asking the cluster is slow, so each answer is kept for a second.
        self._at_once = lru_cache(2)(
            lambda uses_gpu, second: workers.at_once(self._needs[uses_gpu])
        )
        self._has_contender = any(r.has_result and not r.proposal.is_baseline for r in earlier)
        self._uses_gpu: dict[str, bool] = {}
        """For each trial that has not ended."""

    def suggest(self, trial_id: str) -> Any:
        live, second = self._uses_gpu.values(), int(time.monotonic())
        if len(live) >= self._at_once(False, second):
            return None
        # Even past the deadline, start at least one trial other than the baseline.
        out_of_time = self._has_contender and time.monotonic() > self._deadline
        proposal = None if out_of_time else self._proposals.peek()
        if proposal is None:
            return Searcher.FINISHED
        if proposal.uses_gpu and sum(live) >= self._at_once(True, second):
            return None
        self._proposals.advance()
        is_needed = proposal.is_baseline or not self._has_contender
        self._has_contender |= not proposal.is_baseline
        self._uses_gpu[trial_id] = proposal.uses_gpu
        return {
            "proposal": proposal,
            "seconds": math.inf if is_needed else self._deadline - time.monotonic(),
            "resources": self._needs[proposal.uses_gpu],
        }

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        # `_Recorder` reports to the trial source, because only it has all of the trial's steps.
        self._uses_gpu.pop(trial_id, None)


class _Scheduler(FIFOScheduler):
    """ASHA, keeping the better half of the sampled trials after 2, 4, 8... steps.

    Previews compare only with previews of the same method, so those have rungs of their own. There
    are few of them, so those of trials that are never stopped set the bar too. What follows them is
    dear, so only the best quarter goes on, after 2 previews and after 8.
    """

    def __init__(self, deadline: float, halving: bool, earlier: Sequence[TrialRecord]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._deadline, self._halving = deadline, halving
        self._asha: dict[str | None, ASHAScheduler] = {}
        self._entered: set[tuple[str | None, str]] = set()
        for record in earlier:  # A resumed search keeps its rungs.
            self._replay(record)

    def _replay(self, record: TrialRecord) -> None:
        trial: Any = SimpleNamespace(trial_id=f"earlier-{record.proposal.number}")
        losses = [metrics["loss"] for metrics in record.history]
        parts = {True: losses[: record.previews], False: losses[record.previews :]}
        for is_preview, part in parts.items():
            for steps, loss in enumerate(accumulate(part, min), start=1):
                result = {"steps": steps, "best_loss": loss, "is_preview": is_preview}
                self._judge(trial, record.proposal, result)

    def _judge(self, trial: Trial, proposal: Proposal, result: dict[str, Any]) -> str:
        if not (self._halving and (proposal.is_sampled or result["is_preview"])):
            return self.CONTINUE
        kind = proposal.method if result["is_preview"] else None
        if kind not in self._asha:
            self._asha[kind] = ASHAScheduler(
                "steps",
                "best_loss",
                "min",
                10**6,
                grace_period=FIRST_RUNG,
                reduction_factor=4 if kind else 2,
            )
        if (kind, trial.trial_id) not in self._entered:
            self._entered.add((kind, trial.trial_id))
            self._asha[kind].on_trial_add(_NO_CONTROLLER, trial)
        verdict = self._asha[kind].on_trial_result(_NO_CONTROLLER, trial, result)
        return verdict if proposal.is_sampled else self.CONTINUE

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        # An idle actor goes to the newest trial. Tune would give it to one whose own actor is
        # still starting, and drop that actor, so short trials would never fill a second worker.
        trials = reversed(tune_controller.get_trials())
        return next((trial for trial in trials if trial.status == Trial.PENDING), None)

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        proposal: Proposal = trial.config["proposal"]
        # A trial with no time limit is one that the search needs a result from.
        is_awaited = trial.config["seconds"] == math.inf and result["is_preview"]
        if time.monotonic() > self._deadline and not (proposal.is_baseline or is_awaited):
            return self.STOP
        return self._judge(trial, proposal, result)


@dataclass
class _Running:
    started: float = field(default_factory=time.time)
    steps: list[Step] = field(default_factory=list)
    seconds: float = 0


class _Recorder(tune.Callback):
    def __init__(
        self, source: TrialSource, on_finish: Callable[[TrialRecord, Sequence[Step]], None]
    ) -> None:
        self._source, self._on_finish = source, on_finish
        self._running: dict[str, _Running] = {}

    def on_trial_start(self, iteration: int, trials: Any, trial: Trial, **info: Any) -> None:
        # A retried trial starts afresh, and reports its steps again.
        self._running[trial.trial_id] = _Running()

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Trial, result: dict[str, Any], **info: Any
    ) -> None:
        # Pop the steps from the result, or Tune would keep every trial's scores in memory.
        running = self._running[trial.trial_id]
        running.steps += result.pop("taken")
        running.seconds += result["time_this_iter_s"]
        if result.get("is_out_of_time") and not running.steps:
            del self._running[trial.trial_id]  # It has nothing to show, and is no failure.
        elif result["done"]:
            error, was_stopped = result.get("error"), "error" not in result
            state: TrialState = (
                "failed" if error else "stopped_early" if was_stopped else "completed"
            )
            self._finish(trial, state, result["node"], error)

    def on_trial_error(self, iteration: int, trials: Any, trial: Trial, **info: Any) -> None:
        self._finish(trial, "failed", None, f"The worker died {RETRIES + 1} times.")

    def _finish(self, trial: Trial, state: TrialState, node: str | None, error: str | None) -> None:
        running = self._running.pop(trial.trial_id, _Running())
        proposal: Proposal = trial.config["proposal"]
        if error:
            logger.error("Trial %d failed.\n%s", proposal.number, error)
        history = [step.metrics for step in running.steps]
        previews = sum(step.is_preview for step in running.steps)
        times = running.started, time.time()
        record = TrialRecord(
            proposal, state, history, *times, node, error, {}, running.seconds, previews
        )
        if history:
            record = replace(record, tags=running.steps[record.best_step].tags)
        self._on_finish(record, running.steps)
        self._source.learn(record)
