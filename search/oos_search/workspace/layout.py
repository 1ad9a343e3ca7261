"""The paths of the files and folders in a workspace."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from oos_trainers.core.stamps import unique_stamp
from oos_trainers.errors import InputError


class SearchFolder:
    """The folder that stores one search or sweep."""

    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.name
        self.request = path / "order.json"
        self.key_file = path / "key"
        self.command = path / "command.json"
        self.splits = path / "splits.json"
        self.features = path / "features.json"
        self.trials = path / "trials"
        self.artifacts = path / "artifacts"
        """Every file in this folder is logged to the parent MLflow run."""
        self.sweep_csv, self.sweep_plot = self.artifacts / "sweep.csv", self.artifacts / "sweep.png"
        self.screened = self.artifacts / "screened_encodings.csv"
        self.test_scores = path / "test_scores.safetensors"
        """The winner's scores on the test rows, from before any last fit that learnt them."""
        self.report = self.artifacts / "report.html"
        self.model = path / "model"
        """The winning model is kept here until it is registered."""
        self.outcome = path / "outcome.json"
        self.result = path / "result.json"
        self.failure = path / "failure.json"
        self.job = path / "job.json"
        self.log, self.cluster_log = path / "search.log", path / "cluster.log"
        self.lock, self.stop_request = path / "lock", path / "stop"

    @property
    def workspace(self) -> "Workspace":
        return Workspace(self.path.parents[1])

    @property
    def key(self) -> str:
        """A globally unique key for the search. Its id is unique only within a workspace."""
        return self.key_file.read_text()

    def remove(self) -> None:
        """Move the folder away first, so that no launch can lock one that is half removed."""
        with tempfile.TemporaryDirectory(dir=self.path.parent) as trash, suppress(PermissionError):
            self.path.rename(Path(trash, "removed"))  # Windows refuses while the lock is held.


class Workspace:
    def __init__(self, root: str | os.PathLike[str] | None) -> None:
        self.root = Path(root or "oos-workspace").expanduser().resolve()
        self.log = self.root / "commands.log"
        self.database = self.root / "mlflow.db"
        escaped = str(self.database).replace("%", "%25").replace("?", "%3F")
        self.database_uri = f"sqlite:///{escaped}"
        self.artifacts = self.root / "mlflow-artifacts"
        self.embeddings = self.root / "embeddings"
        self.models = self.root / "models"
        self.reviews = self.root / "reviews"
        self.traffic = self.root / "traffic"
        self.searches = self.root / "searches"

    @property
    def database_copies(self) -> list[Path]:
        return list(self.root.glob("mlflow-before-upgrade-*.db"))

    @property
    def leftovers(self) -> list[Path]:
        """Temporary folders of commands that were killed, or are at work at this moment."""
        return [*self.models.glob(".*"), *(path.parent for path in self.searches.glob("*/removed"))]

    def teacher(self, model: str) -> Path:
        """The folder of what a teacher wrote for a model, and what it said of people's rows."""
        return self.root / "teacher" / model

    def messages(self, review: str) -> Path:
        """It is not beside the queue, because every table of that folder is read as a queue."""
        return self.traffic / review / "messages.json"

    def store_uri(self, tracking_uri: str | None) -> str:
        return tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or self.database_uri

    def has_store(self, tracking_uri: str | None) -> bool:
        return self.store_uri(tracking_uri) != self.database_uri or self.database.exists()

    def require_store(self, tracking_uri: str | None, holding: str) -> None:
        """Raise if the workspace's store is missing, as opening it would create an empty one."""
        if not self.has_store(tracking_uri):
            raise InputError(
                f"{self.root} holds no {holding}. Run a search, or name a --workspace."
            )

    def new_search(self, search_id: str | None) -> SearchFolder:
        path = self.searches / (search_id or unique_stamp())
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot write in {self.root} ({error.strerror}). Choose another --workspace."
            ) from None
        return SearchFolder(path)

    def all(self) -> list[SearchFolder]:
        """Every search and sweep, the newest first."""
        folders = [f for f in map(SearchFolder, self.searches.glob("*")) if f.request.exists()]
        return sorted(folders, key=lambda folder: -folder.request.stat().st_mtime_ns)

    def find(self, search_id: str) -> SearchFolder | None:
        """Find a search by its id, or the newest one for `latest`. Return None if none matches."""
        return next((folder for folder in self.all() if search_id in (folder.id, "latest")), None)

    def search(self, search_id: str) -> SearchFolder:
        if folder := self.find(search_id):
            return folder
        hint = f"The latest is {latest.id}" if (latest := self.find("latest")) else "It has none"
        raise InputError(f"{self.root} has no search {search_id!r}. {hint}; check --workspace.")


def is_server(tracking_uri: str) -> bool:
    return tracking_uri.startswith(("http://", "https://"))
