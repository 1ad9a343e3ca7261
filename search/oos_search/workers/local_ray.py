"""A private Ray that stays on this machine and out of the user's home folder."""

import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

import ray
from ray._private import ray_constants

from oos_search.process.environment import environment
from oos_search.process.signals import keeping_sigterm

_TOKEN: Final = secrets.token_hex(32)
"""One for the process, because Ray reads its token only once."""


@contextmanager
def running_ray(cpus: int | None) -> Iterator[None]:
    """Use the Ray that the caller has connected to, or start one and end it afterwards."""
    if ray.is_initialized():
        yield
        return
    with tempfile.TemporaryDirectory(prefix="oos-ray-") as home:
        try:
            _start(cpus, Path(home))
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


def _start(cpus: int | None, home: Path) -> None:
    # Unless it finds this file in its home, Ray asks cloud metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # With clusters on, Ray listens on every interface and probes 8.8.8.8 for its own address.
    ray_constants.ENABLE_RAY_CLUSTER = False
    ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    with (
        keeping_sigterm(),
        environment(
            HOME=str(home),
            PYTHONUSERBASE=site.getuserbase(),
            XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            RAY_AUTH_TOKEN=os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            RAY_enable_worker_prestart="1",
            RAY_kill_idle_workers_interval_ms="0",  # They would go just as Tune reserves CPUs.
            RAY_preload_python_modules="oos_search.workers.preload",
            RAY_prestart_worker_first_driver="0",  # Or `init` would wait for them.
            RAY_USAGE_STATS_ENABLED="0",
        ),
    ):
        ray.init(
            address="local",
            num_cpus=cpus,
            include_dashboard=False,
            log_to_driver=False,
            configure_logging=False,
        )
