"""Prepares each process of a cluster job: its supervisor and its workers."""

import os
import sys
from typing import Final
from urllib.parse import parse_qsl

FORWARDED: Final = (
    "HF_TOKEN",
    "MLFLOW_TRACKING_INSECURE_TLS",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "MLFLOW_TRACKING_USERNAME",
    "MLFLOW_WORKSPACE",
)
FORWARDED_FILES: Final = ("MLFLOW_TRACKING_CLIENT_CERT_PATH", "MLFLOW_TRACKING_SERVER_CERT_PATH")
CREDENTIALS: Final = "OOS_SEARCH_CREDENTIALS"
PYTHON: Final = "OOS_SEARCH_PYTHON"


def prepare() -> None:
    """Set the forwarded variables, and name Ray's own Python, which need not be on the PATH.

    The supervisor runs the job's command, so the command finds that Python in its environment.
    """
    os.environ.update(parse_qsl(os.environ.get(CREDENTIALS, "")))
    os.environ[PYTHON] = sys.executable
