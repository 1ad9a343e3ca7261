"""The MLflow UI on a workspace's store."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from oos_search.errors import SearchFailedError
from oos_search.process.library_output import library_output_to
from oos_search.process.signals import stopping_on_sigterm
from oos_search.tracking.links import latest_trials_page, ui_address
from oos_search.tracking.store import Store, explaining_failures
from oos_search.workspace.layout import Workspace, is_server
from oos_trainers.serving.options import listening

HOST: Final = "127.0.0.1"
SERVER_ENVIRONMENT: Final = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Its job runners use gigabytes of memory.
}


def show_ui(
    workspace: Workspace, tracking_uri: str | None, port: int, ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. `ready` is given the address once it answers."""
    uri = workspace.store_uri(tracking_uri)
    workspace.require_store(tracking_uri, holding="runs")
    with explaining_failures(), library_output_to(workspace.log):
        page = latest_trials_page(Store(workspace, tracking_uri))
    if is_server(uri):
        ready(f"{ui_address(uri)}/{page}")
        return
    with listening(HOST, port) as probe:
        port = probe.getsockname()[1]

    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"]
    # The URI may hold a password, so it goes in the environment: any user can read a command line.
    variables = (
        os.environ | SERVER_ENVIRONMENT | {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_HOST": HOST}
    )
    workspace.root.mkdir(parents=True, exist_ok=True)
    with (
        stopping_on_sigterm(),
        workspace.log.open("a") as log,
        subprocess.Popen(command, cwd=workspace.root, env=variables, stdout=log, stderr=log) as ui,
    ):
        try:
            while ui.poll() is None and not _is_listening(port):
                time.sleep(0.2)
            if ui.poll() is None:
                ready(f"http://{HOST}:{port}/{page}")
            ui.wait()
        except KeyboardInterrupt:
            return
        finally:
            ui.terminate()
    raise SearchFailedError(f"The MLflow UI has ended. See {workspace.log}.")


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
        return True
    return False
