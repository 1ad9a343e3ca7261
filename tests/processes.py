"""The command line as a process of its own, and the processes that it starts."""

import os
import sys
import time
from pathlib import Path

import psutil

OOS_SEARCH = [sys.executable, "-m", "oos_search"]


def marked(marker, **variables):
    """An environment by which `started_by` knows a process and all its descendants."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Ray's workers write their titles over their environment unless they are told not to.
    return inherited | {"STARTED_BY": str(marker), "SPT_NOENV": "1", "PATH": path} | variables


def started_by(marker):
    def has_marker(process):
        try:
            return process.environ().get("STARTED_BY") == str(marker)
        except psutil.Error:
            return False

    return [process for process in psutil.process_iter() if has_marker(process)]


def wait_for(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return found
