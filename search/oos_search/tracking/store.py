"""The MLflow store that a workspace uses."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Final, TypeVar

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests import RequestException
from urllib3 import exceptions

from oos_search.settings.base import Settings
from oos_search.tracking.database import prepare
from oos_search.workspace.layout import SearchFolder, Workspace, is_server
from oos_trainers.core.retries import is_transient, retrying
from oos_trainers.errors import InputError, OutageError, first_line

FORMAT: Final = 1
FORMAT_TAG: Final = {"oos.format": str(FORMAT)}
HIDDEN: Final = "mlflow."
"""The UI does not list a tag whose key starts with this."""
EXPERIMENT_TAGS: Final = {"mlflow.experimentKind": "custom_model_development"}
"""It tells the UI that the experiment holds runs, and no language-model traces."""

STORE_ERRORS: Final = (MlflowException, RequestException)
RETRY_SECONDS: Final = 600

T = TypeVar("T")


class Store:
    """The store at `tracking_uri`, else at `MLFLOW_TRACKING_URI`, else the workspace's SQLite."""

    def __init__(self, workspace: Workspace, tracking_uri: str | None = None) -> None:
        self.workspace = workspace
        workspace.root.mkdir(parents=True, exist_ok=True)
        self.uri = workspace.store_uri(tracking_uri)
        _check_supported(self.uri)
        # Two processes that both find a new database would both try to make its tables.
        self.lock = FileLock(workspace.root / "mlflow.lock")
        with explaining_failures(), self.lock:
            if self.uri == workspace.database_uri:
                prepare(workspace)
            self.client = MlflowClient(self.uri, self.uri)
            retrying(partial(self.client.search_registered_models, max_results=1), is_outage)

    def experiment_id(self, name: str) -> str:
        # Without a server, MLflow would put artifacts in whatever folder the command was typed in.
        location = None if is_server(self.uri) else self.workspace.artifacts.resolve().as_uri()
        with self.lock:
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                return self.client.create_experiment(name, location, EXPERIMENT_TAGS)
        if experiment.lifecycle_stage == "deleted":
            raise InputError(f"The experiment {name!r} is deleted. Restore it, or change --name.")
        return str(experiment.experiment_id)


def store_of(folder: SearchFolder, settings: Settings) -> Store:
    """The store that the search started with, even if the environment now names another."""
    return Store(folder.workspace, settings.tracking_uri or folder.workspace.database_uri)


def is_outage(error: Exception) -> bool:
    if "database schema" in str(error):  # Another release of MLflow made the tables.
        return False
    # MLflow gives every error a status, which is 500 where it knows no better.
    status = error.get_http_status_code() if isinstance(error, MlflowException) else 0
    # urllib3 carries the calls to a server, and boto3's to S3. It takes a failure to connect for
    # a timeout.
    return is_transient(error, exceptions.TimeoutError, exceptions.ProtocolError, status=status)


def with_retries(action: Callable[[], T]) -> T:
    """Wait out a long outage, because a finished search depends on it."""
    return retrying(action, is_outage, RETRY_SECONDS)


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Explain store errors. An outage is not an `InputError`, so that a batch job retries it."""
    try:
        yield
    except STORE_ERRORS as error:
        raise (OutageError if is_outage(error) else InputError)(
            f"Cannot use the MLflow store ({first_line(error)[:200]}). "
            "Check --tracking-uri and MLFLOW_TRACKING_URI."
        ) from error


def _check_supported(uri: str) -> None:
    if uri.startswith("databricks"):
        raise InputError(
            "A databricks tracking URI is not supported. Use a SQLite store or an MLflow server."
        )
    if os.environ.get("MLFLOW_REGISTRY_URI", uri) not in (uri, ""):
        raise InputError(
            "MLFLOW_REGISTRY_URI is not supported, as models are registered in the tracking store. "
            "Unset it, or make it the same as the tracking URI."
        )
