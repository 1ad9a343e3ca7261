"""The Ray that a search runs on, and how much of it a trial takes."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Final

import ray
from threadpoolctl import threadpool_limits

from oos_search.process.signals import keeping_sigterm
from oos_search.ray_backend.internals import autoscaled_node_resources, usable_cpus
from oos_search.ray_backend.local import running_ray
from oos_trainers.errors import InputError

GPU_SHARE: Final = 0.25
"""The default fraction of a GPU for one trial. The networks are small."""


def is_ray_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def keep_to_assigned_resources() -> None:
    """In a worker: use only the CPUs and the GPU that Ray assigned."""
    # Ray sets OMP_NUM_THREADS only after the worker has loaded NumPy, so apply it.
    threadpool_limits(int(os.environ.get("OMP_NUM_THREADS", "1")))
    if not ray.get_gpu_ids():  # Ray leaves every GPU visible to a worker that asked for none.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@dataclass(frozen=True)
class Workers:
    count: int | None = None
    """Trials at once. None means as many as fit."""
    cpus: float = 1
    gpus: float | None = None

    @contextmanager
    def connected(self, max_trials: int | None) -> Iterator[None]:
        """Connect to the cluster when running as its job. Otherwise use a private local Ray."""
        if is_ray_job():
            if not ray.is_initialized():
                with keeping_sigterm():
                    ray.init(log_to_driver=False, configure_logging=False)
            self._check_fit()
            yield
        else:
            with running_ray(self._local_cpus(max_trials)):
                self._check_fit()
                yield

    def resources(self, uses_gpu: bool) -> dict[str, float]:
        if not uses_gpu:
            return {"CPU": self.cpus}
        has_gpu = any(map(_has_cuda, _possible_nodes()))
        return {"CPU": self.cpus, "GPU": GPU_SHARE * has_gpu if self.gpus is None else self.gpus}

    def at_once(self, needs: dict[str, float]) -> int:
        """How many trials to run at once. It is polled, so that nodes which join get trials."""
        if self.count:
            return self.count
        fitting = sum(_trials_in(node["Resources"], needs) for node in ray.nodes() if node["Alive"])
        # On a cluster, keep one extra trial pending, which makes an autoscaler add a node.
        return max(1, fitting + is_ray_job())

    def _local_cpus(self, max_trials: int | None) -> int:
        """Only as many CPUs as the trials can use, because Ray starts a worker per CPU."""
        if self.count:
            return math.ceil(self.count * self.cpus)
        return math.ceil(min(usable_cpus(), (max_trials or math.inf) * self.cpus))

    def _check_fit(self) -> None:
        needs = self.resources(uses_gpu=True)
        if not any(_trials_in(node, needs) for node in _possible_nodes()):
            raise InputError(
                f"No node has, or can be started with, the {needs['CPU']:g} CPU and "
                f"{needs['GPU']:g} GPU that a trial needs. Lower --cpus-per-trial or "
                "--gpus-per-trial, or add a node."
            )


def _possible_nodes() -> list[dict[str, float]]:
    """The resources of each live node, and of each kind that an autoscaler may start."""
    live = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return live + autoscaled_node_resources()


def _has_cuda(node: dict[str, float]) -> bool:
    others = (f"accelerator_type:{maker}" for maker in ("amd", "apple", "intel"))
    return bool(node.get("GPU")) and not any(map(" ".join(node).lower().__contains__, others))


def _trials_in(node: dict[str, float], needs: dict[str, float]) -> int:
    return int(min(node.get(name, 0) / amount for name, amount in needs.items() if amount) + 1e-9)
