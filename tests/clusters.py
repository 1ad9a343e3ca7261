"""Ray clusters for tests. `ray start` reaches out, so they need a machine with only loopback."""

import os
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from huggingface_hub.constants import HF_HOME

from tests.processes import marked, started_by
from tests.servers import free_ports, require_loopback_only, running

TOKEN = "a-token-for-tests"


class Cluster(NamedTuple):
    dashboard: str
    address: str
    """For other nodes to join."""
    marker: str
    """Of the head's processes."""


@contextmanager
def node(arguments, log, wrapper=()):
    """`ray start`, under `wrapper`."""
    require_loopback_only()
    # Short, because Ray puts sockets in it.
    with tempfile.TemporaryDirectory(prefix="ray-") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = marked(
            home,
            HOME=home,
            HF_HOME=HF_HOME,
            XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            PATH=os.defpath + ":/usr/sbin:/sbin",  # As when Ray is started by its full path.
            RAY_TMPDIR=home,
            RAY_AUTH_MODE="token",
            RAY_AUTH_TOKEN=TOKEN,
            RAY_USAGE_STATS_ENABLED="0",
            RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9",
        )
        command = [*wrapper, Path(sys.executable).with_name("ray"), "start", "--block", *arguments]

        def ready():
            return "Ray runtime started" in log.read_text()

        try:
            with running(command, log, ready, signal.SIGKILL, env=environment, cwd=home):
                yield home
        finally:
            for process in started_by(home):
                process.kill()


@contextmanager
def head(folder, cpus, wrapper=()):
    gcs, dashboard, agent = free_ports(3)
    arguments = ["--head", f"--num-cpus={cpus}", f"--port={gcs}", f"--dashboard-port={dashboard}"]
    # Another Ray may have the agent's usual port.
    arguments.append(f"--dashboard-agent-listen-port={agent}")
    with node([*arguments, "--node-ip-address=127.0.0.2"], folder / "head.log", wrapper) as home:
        yield Cluster(f"http://127.0.0.1:{dashboard}", f"127.0.0.2:{gcs}", home)
