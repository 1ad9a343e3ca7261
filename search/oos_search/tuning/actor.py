"""The Tune actor that runs trials, one after another."""

import math
import os
import time
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Final

import ray
from ray import tune
from threadpoolctl import threadpool_limits

from oos_search.process.garbage_collection import collect_rarely
from oos_search.tuning.trial import Proposal, Step, TrialTask

FIRST_RUNG: Final = 2
"""ASHA judges a trial after this many steps, and after each doubling."""
REPORT_SECONDS: Final = 2.0
"""Between rungs a trial reports only this often, because it idles until Tune replies."""


class TrialActor(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        collect_rarely()  # Loading the task imports torch, which creates many objects.
        self._task: TrialTask = ray.get(config["task"])
        # Ray sets OMP_NUM_THREADS only after a prestarted worker has loaded NumPy, so apply it.
        threadpool_limits(int(os.environ["OMP_NUM_THREADS"]))
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._reports = self._run(new_config["proposal"])
        return True

    def step(self) -> dict[str, Any]:
        return next(self._reports) | {"node": ray.get_runtime_context().get_node_id()}

    def _run(self, proposal: Proposal) -> Iterator[dict[str, Any]]:
        best_loss, reported, error = math.inf, time.monotonic(), None
        unsent: list[Step] = []
        try:
            for number, step in enumerate(self._task.steps(proposal), start=1):
                if step.metrics["loss"] < best_loss:
                    best_loss, unsent = (
                        step.metrics["loss"],
                        [*map(_without_candidate, unsent), step],
                    )
                else:
                    unsent.append(_without_candidate(step))
                is_rung = number >= FIRST_RUNG and number.bit_count() == 1
                if is_rung or time.monotonic() > reported + REPORT_SECONDS:
                    yield {"steps": number, "best_loss": best_loss, "taken": unsent}
                    unsent, reported = [], time.monotonic()
        # Reported and not raised, because Tune would replace the actor and hit the same error.
        except Exception:
            error = traceback.format_exc()
        yield {"done": True, "taken": unsent, "error": error}


def _without_candidate(step: Step) -> Step:
    return replace(step, candidate=None)
