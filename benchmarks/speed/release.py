"""An earlier release, to measure against."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

RELEASE = "d0bafe0"
ROOT = Path(__file__).parents[2]


def release_environment(out: Path) -> dict[str, str]:
    """The variables with which this Python runs the release's code."""
    if not (folder := out.resolve() / RELEASE).exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    paths = (str(folder / package) for package in ("trainers", "search"))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
