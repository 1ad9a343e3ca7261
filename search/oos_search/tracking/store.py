"""The MLflow store that a workspace uses."""

from typing import Final

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from oos_search.workspace import Workspace
from oos_trainers.errors import InputError, first_line

FORMAT: Final = 1
FORMAT_TAG: Final = {"oos.format": str(FORMAT)}


class Store:
    """`tracking_uri`, else `MLFLOW_TRACKING_URI`, else SQLite in the workspace."""

    def __init__(self, workspace: Workspace, tracking_uri: str | None = None) -> None:
        self.workspace = workspace
        self.uri = workspace.store_uri(tracking_uri)
        # Two processes that both find a new database would both try to make its tables.
        self.lock = FileLock(workspace.root / "mlflow.lock")
        try:
            with self.lock:
                self.client = MlflowClient(self.uri, self.uri)
                self.client.search_registered_models(max_results=1)
        except MlflowException as error:
            raise InputError(
                f"Cannot use the MLflow store ({first_line(error)[:200]}). "
                "Check --tracking-uri and MLFLOW_TRACKING_URI."
            ) from error

    def experiment_id(self, name: str) -> str:
        # Without a server, MLflow would put artifacts in whatever folder the command was typed in.
        is_served = self.uri.startswith(("http", "databricks"))
        location = None if is_served else self.workspace.artifacts.as_uri()
        with self.lock:
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                return self.client.create_experiment(name, location)
        if experiment.lifecycle_stage == "deleted":
            raise InputError(f"The experiment {name!r} is deleted. Restore it, or change --name.")
        return str(experiment.experiment_id)
