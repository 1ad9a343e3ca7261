"""Clocks."""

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


def launch(files: dict[str, Path], workspace: Path, *flags: str) -> str:
    """As a user does, in a new process. Gives the JSON."""
    command = [sys.executable, "-m", "oos_search", "launch", files["data"], "--json", *flags]
    command += ["--validation", files["validation"], "--test", files["test"]]
    return subprocess.check_output(
        [*command, "--workspace", workspace], stderr=subprocess.DEVNULL, text=True
    )
