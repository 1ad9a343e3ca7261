"""Clocks."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def cpu_seconds(action: Callable[[], T]) -> tuple[float, T]:
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def median_ratio(ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> float:
    """Of wall times. They take turns, so that a busy spell slows both."""
    times = [[wall_seconds(action)[0] for action in (ours, theirs)] for _ in range(repeats + 1)]
    first, second = map(statistics.median, zip(*times[1:], strict=True))
    return first / second


def wall_seconds(action: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def run_command(files: dict[str, Path], workspace: Path, *words: str) -> dict[str, Any]:
    """A search or a sweep, as a user runs it: in a new process."""
    command = [sys.executable, "-m", "oos_search", *words, files["data"], "--json"]
    command += ["--validation", files["validation"], "--test", files["test"]]
    return json.loads(
        subprocess.check_output([*command, "--workspace", workspace], stderr=subprocess.DEVNULL)
    )
