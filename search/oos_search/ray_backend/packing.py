"""Packs a job's upload: this code, the search's folder, and the files that its settings name."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final
from urllib.parse import urlencode

import oos_search
import oos_trainers
from oos_search.ray_backend.internals import MAX_UPLOAD_BYTES, SETUP_HOOK_VARIABLE
from oos_search.ray_backend.job_process import (
    CREDENTIALS,
    FORWARDED,
    FORWARDED_FILES,
    PYTHON,
    prepare,
)
from oos_search.settings.base import Settings
from oos_search.settings.request import write_request
from oos_search.workspace.layout import SearchFolder
from oos_trainers.errors import InputError

STOP_SECONDS: Final = 30
"""The time from SIGTERM to SIGKILL. Ray's default of 3 s is too short to send the last trials."""
STAY_IN_FOLDER: Final = {"RAY_CHDIR_TO_TRIAL_DIR": "0"}
"""Tune would move each worker to another folder, where an uploaded embedder's path is wrong."""


def pack(
    folder: SearchFolder, settings: Settings, files: Iterable[Path], into: Path
) -> dict[str, Any]:
    """Fill the job's folder with the code and the search's `files`. Return what submits it."""
    for package in (oos_search, oos_trainers):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package.__path__[0], into / package.__name__, ignore=ignored)

    copy = SearchFolder(into / "search" / folder.id)
    for path in filter(Path.exists, files):
        (target := copy.path / path.relative_to(folder.path)).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(path, target)
    if copy.cluster_log.exists():
        copy.cluster_log.rename(copy.log)

    def pack_input(location: str, slot: str) -> str:
        if not Path(location).exists():
            return location
        relative = Path("inputs", slot, Path(location).name)
        (into / relative).parent.mkdir(parents=True)
        (shutil.copytree if Path(location).is_dir() else shutil.copy)(location, into / relative)
        return str(relative)

    changes = {
        "cluster": None,
        "embedder": tuple(pack_input(source, str(n)) for n, source in enumerate(settings.embedder)),
        "word_vectors": settings.word_vectors and pack_input(settings.word_vectors, "words"),
        "tracking_uri": settings.tracking_uri if settings.has_tracking_server else None,
    }
    write_request(copy, settings.model_copy(update=changes))

    forwarded = {name: os.environ[name] for name in FORWARDED if name in os.environ}
    forwarded |= {n: pack_input(os.environ[n], n) for n in FORWARDED_FILES if os.environ.get(n)}
    _check_size(into)
    variables = {
        CREDENTIALS: urlencode(forwarded),  # Ray would expand a `$` in a password.
        SETUP_HOOK_VARIABLE: f"{prepare.__module__}.{prepare.__name__}",
        "RAY_JOB_STOP_WAIT_TIME_S": str(STOP_SECONDS),
    }
    return {
        "entrypoint": f'"${PYTHON}" -m oos_search.lifecycle.job_driver search/{folder.id}',
        "runtime_env": {"working_dir": str(into), "env_vars": variables | STAY_IN_FOLDER},
    }


def _check_size(upload: Path) -> None:
    # Ray's archive is not compressed, and adds a header for each file.
    size = sum(path.stat().st_size + 400 for path in upload.rglob("*"))
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"The job would upload {size / 2**20:.0f} MiB, and Ray takes "
            f"{MAX_UPLOAD_BYTES // 2**20}. Give the embedder by its Hub name, or put it or the "
            "word vectors on every node, at a path that this machine lacks. Or run the search on "
            "the cluster itself, as a RayJob."
        )
