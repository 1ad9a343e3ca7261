"""The Tune actor that runs trials, one after another."""

import math
import signal
import time
import traceback
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, Final

import ray
from ray import tune

from oos_search.process.environment import collect_rarely
from oos_search.ray_backend.workers import keep_to_assigned_resources
from oos_search.tuning.trial import Proposal, Step, TrialTask

FIRST_RUNG: Final = 2
"""ASHA judges a trial after this many steps, and after each doubling."""
REPORT_SECONDS: Final = 2.0
"""Between rungs a trial reports only this often, because it idles until Tune replies."""


class _OutOfTime(BaseException):
    """It is no `Exception`, so that no library's handler swallows it."""


class TrialActor(tune.Trainable):
    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([config["resources"]])

    def setup(self, config: dict[str, Any]) -> None:
        collect_rarely()  # Loading the task imports libraries, which creates many objects.
        self._task: TrialTask = ray.get(config["task"])
        keep_to_assigned_resources()
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._reports = self._run(new_config["proposal"])
        self._deadline = time.monotonic() + new_config["seconds"]
        return True

    def step(self) -> dict[str, Any]:
        return next(self._reports) | {"node": ray.get_runtime_context().get_node_id()}

    def _run(self, proposal: Proposal) -> Iterator[dict[str, Any]]:
        best, reported, error = (True, math.inf), time.monotonic(), None
        unsent: list[Step] = []
        try:
            for number, step in _numbered(_until(self._deadline, self._task.steps(proposal))):
                rank = step.is_preview, step.metrics["loss"]
                if rank < best:
                    unsent = [*map(_without_trial, unsent), step]
                else:
                    unsent.append(_without_trial(step))
                best = min(best, rank)
                is_rung = number >= FIRST_RUNG and number.bit_count() == 1
                if is_rung or time.monotonic() > reported + REPORT_SECONDS:
                    yield {
                        "steps": number,
                        "is_preview": best[0],
                        "best_loss": best[1],
                        "taken": unsent,
                    }
                    unsent, reported = [], time.monotonic()
        except _OutOfTime:
            yield {"done": True, "taken": unsent, "is_out_of_time": True}
        # Reported and not raised, because Tune would replace the actor and hit the same error.
        except Exception:
            error = traceback.format_exc()
        yield {"done": True, "taken": unsent, "error": error}


def _numbered(steps: Iterator[Step]) -> Iterator[tuple[int, Step]]:
    """The count starts again after the previews, as they have rungs of their own."""
    for _, alike in groupby(steps, lambda step: step.is_preview):
        yield from enumerate(alike, start=1)


def _without_trial(step: Step) -> Step:
    return replace(step, trial=None)


def _until(deadline: float, steps: Iterator[Step]) -> Iterator[Step]:
    """Yield the steps, and interrupt the one that is running at the deadline."""

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    if deadline == math.inf or not hasattr(signal, "setitimer"):  # Windows has no such timer.
        yield from steps
        return
    signal.signal(signal.SIGALRM, interrupt)
    while True:
        try:
            signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 1e-3))
            step = next(steps, None)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        if step is None:
            return
        yield step
