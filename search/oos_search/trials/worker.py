"""The Tune actor that runs trials, one after another."""

import math
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import ray
from ray import tune

from oos_search.trials.trial import Proposal, Work


class Worker(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        self._work: Work = ray.get(config["work"])
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._reports = self._run(new_config["proposal"])
        return True

    def step(self) -> dict[str, Any]:
        try:
            report = next(self._reports, {"done": True})
        # Reported and not raised, because Tune would replace the actor and retry the same fault.
        except Exception:
            report = {"done": True, "error": traceback.format_exc()}
        return report | {"node": ray.get_runtime_context().get_node_id()}

    def _run(self, proposal: Proposal) -> Iterator[dict[str, Any]]:
        best_loss = math.inf
        for number, step in enumerate(self._work.steps(proposal), start=1):
            is_best = step.metrics["loss"] < best_loss
            best_loss = min(best_loss, step.metrics["loss"])
            sent = step if is_best else replace(step, candidate=None)
            yield {"steps": number, "best_loss": best_loss, "step": sent}
