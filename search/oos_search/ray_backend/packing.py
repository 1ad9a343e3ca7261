"""Packs a job's upload: this code, the search's folder, and the files that its settings name."""

import os
import shutil
from pathlib import Path
from typing import Any, Final
from urllib.parse import parse_qsl, urlencode

import oos_search
import oos_trainers
from oos_search.settings.base import Settings
from oos_search.settings.request import write_request
from oos_search.workspace.layout import SearchFolder

FORWARDED: Final = ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")
CREDENTIALS: Final = "OOS_SEARCH_CREDENTIALS"
STOP_SECONDS: Final = 30
"""The time from SIGTERM to SIGKILL. Ray's default of 3 s is too short to send the last trials."""


def pack(folder: SearchFolder, settings: Settings, into: Path) -> dict[str, Any]:
    """Fill the job's working folder, and return the arguments that submit it."""
    for package in (oos_search, oos_trainers):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package.__path__[0], into / package.__name__, ignore=ignored)

    excluded = shutil.ignore_patterns(folder.log.name, folder.job.name, folder.lock.name)
    copy = SearchFolder(shutil.copytree(folder.path, into / "search" / folder.id, ignore=excluded))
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

    # Percent-encoded, because Ray would expand a `$` in a password.
    credentials = urlencode({name: os.environ[name] for name in FORWARDED if name in os.environ})
    variables = {CREDENTIALS: credentials, "RAY_JOB_STOP_WAIT_TIME_S": str(STOP_SECONDS)}
    return {
        "entrypoint": f"python -m oos_search.runs.job_driver search/{folder.id}",
        "runtime_env": {"working_dir": str(into), "env_vars": variables},
    }


def unpack_credentials() -> None:
    """In the job, set the variables that were forwarded."""
    os.environ.update(parse_qsl(os.environ.get(CREDENTIALS, "")))
