"""A private Ray that stays on this machine and out of the user's home folder."""

import os
import secrets
import site
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Final

import psutil
import ray
from filelock import FileLock

from oos_search.process.environment import environment
from oos_search.process.orphans import ended_with_this_process
from oos_search.process.signals import keeping_sigterm
from oos_search.ray_backend.internals import keep_ray_on_loopback
from oos_trainers.core.gpu import has_gpu

START_ATTEMPTS: Final = 3
_TOKEN: Final = secrets.token_hex(32)
"""One token per process, because Ray reads its token only once."""


@contextmanager
def running_ray(cpus: int | None) -> Iterator[None]:
    """Use the Ray that the caller has connected to, or start one and end it afterwards."""
    if ray.is_initialized():
        yield
        return
    with tempfile.TemporaryDirectory(prefix="oos-ray-") as home, ExitStack() as watching:
        try:
            _start_patiently(cpus, Path(home))
            # Ray's two agents would go on waiting for a node that was killed.
            watching.enter_context(ended_with_this_process(_agents_of_ray(home)))
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


def _agents_of_ray(home: str) -> Iterator[psutil.Process]:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.name() == "raylet" and process.environ().get("HOME") == home:
                yield from process.children()


def _start_patiently(cpus: int | None, home: Path) -> None:
    """Ray gives its node a fixed 30 s to start. So launches take turns, and try again."""
    lock = Path(
        tempfile.gettempdir(), f"oos-search-ray-start-{zlib.crc32(bytes(Path.home()))}.lock"
    )
    for attempts_left in reversed(range(START_ATTEMPTS)):
        try:
            with FileLock(lock):
                _start(cpus, home)
            return
        except Exception as error:  # Ray raises a plain Exception.
            if not attempts_left or "timed out during startup" not in str(error):
                raise
            ray.shutdown()


def _start(cpus: int | None, home: Path) -> None:
    # Unless it finds this file in its home, Ray asks cloud metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    keep_ray_on_loopback()
    with (
        keeping_sigterm(),
        environment(
            HOME=str(home),
            USERPROFILE=str(home),
            PYTHONUSERBASE=site.getuserbase(),
            XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            RAY_AUTH_TOKEN=os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            # Tune's actors have variables of their own, and so cannot use a worker that is ready.
            RAY_enable_worker_prestart="0",
            RAY_prestart_worker_first_driver="0",
            RAY_USAGE_STATS_ENABLED="0",
        ),
    ):
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=None if has_gpu() else 0,  # Ray also counts GPUs that torch cannot use.
            include_dashboard=False,
            log_to_driver=False,
            configure_logging=False,
        )
