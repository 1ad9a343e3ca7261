"""The MLflow store that a workspace uses."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Final, TypeVar

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests import RequestException

from oos_search.errors import SearchFailedError
from oos_search.workspace.layout import Workspace, is_server
from oos_trainers.errors import InputError, first_line

FORMAT: Final = 1
FORMAT_TAG: Final = {"oos.format": str(FORMAT)}
EXPERIMENT_TAGS: Final = {"mlflow.experimentKind": "custom_model_development"}
"""Without this tag, the UI opens on its pages for language-model traces instead of the runs."""

STORE_ERRORS: Final = (MlflowException, RequestException)
RETRY_SECONDS: Final = 600

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Store:
    """The store at `tracking_uri`, else at `MLFLOW_TRACKING_URI`, else the workspace's SQLite."""

    def __init__(self, workspace: Workspace, tracking_uri: str | None = None) -> None:
        self.workspace = workspace
        workspace.root.mkdir(parents=True, exist_ok=True)
        self.uri = workspace.store_uri(tracking_uri)
        # Two processes that both find a new database would both try to make its tables.
        self.lock = FileLock(workspace.root / "mlflow.lock")
        with explaining_failures(), self.lock:
            self.client = MlflowClient(self.uri, self.uri)
            self.client.search_registered_models(max_results=1)

    def experiment_id(self, name: str) -> str:
        # Without a server, MLflow would put artifacts in whatever folder the command was typed in.
        location = None if is_server(self.uri) else self.workspace.artifacts.as_uri()
        with self.lock:
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                return self.client.create_experiment(name, location, EXPERIMENT_TAGS)
        if experiment.lifecycle_stage == "deleted":
            raise InputError(f"The experiment {name!r} is deleted. Restore it, or change --name.")
        return str(experiment.experiment_id)


def with_retries(action: Callable[[], T]) -> T:
    """Retry while the store is down. A client error (HTTP 4xx) is not retried."""
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            return action()
        except STORE_ERRORS as error:
            if _is_client_error(error) or time.monotonic() > deadline:
                raise
            logger.warning("Waiting for the MLflow store: %s", first_line(error))
            time.sleep(3)


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Explain store errors. An outage is not an `InputError`, so that a batch job retries it."""
    try:
        yield
    except STORE_ERRORS as error:
        raise (InputError if _is_client_error(error) else SearchFailedError)(
            f"Cannot use the MLflow store ({first_line(error)[:200]}). "
            "Check --tracking-uri and MLFLOW_TRACKING_URI."
        ) from error


def _is_client_error(error: Exception) -> bool:
    return (
        isinstance(error, MlflowException)
        and error.get_http_status_code() < HTTPStatus.INTERNAL_SERVER_ERROR
    )
