"""Clocks, and the new processes that they time."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

T = TypeVar("T")


def wall_seconds(action: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_ratio(ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> float:
    """Of wall times. They take turns, so that a busy spell slows both."""
    times = [[wall_seconds(action)[0] for action in (ours, theirs)] for _ in range(repeats + 1)]
    first, second = map(statistics.median, zip(*times[1:], strict=True))
    return first / second


def python_named_by(variable: str) -> list[str]:
    """The command for another environment's Python, isolated so that it sees only its packages."""
    if not (python := os.environ.get(variable)):
        raise click.UsageError(f"Set {variable} to the Python of that environment.")
    return [str(Path(python).absolute()), "-I"]


def run_command(workspace: Path, *words: str | Path) -> bytes:
    """What `oos-search` prints, in a new process."""
    command = [sys.executable, "-m", "oos_search", *words, "--workspace", workspace]
    return subprocess.check_output(command)


def run_launch(workspace: Path, files: dict[str, Path], *flags: str) -> dict[str, Any]:
    sides = (f"--{side}={file}" for side, file in files.items() if side != "data")
    return json.loads(run_command(workspace, "launch", files["data"], *sides, *flags, "--json"))
