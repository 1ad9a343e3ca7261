"""Where things lie in a workspace."""

import os
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from oos_trainers.errors import InputError


@dataclass(frozen=True)
class SearchFolder:
    """The durable record of one search or sweep."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def trials(self) -> Path:
        return self.path / "trials"

    @property
    def artifacts(self) -> Path:
        """Everything here is logged on the parent run."""
        return self.path / "artifacts"

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def log(self) -> Path:
        return self.path / "search.log"


class Workspace:
    def __init__(self, root: str | os.PathLike[str] | None) -> None:
        self.root = Path(root or "oos-workspace").expanduser().resolve()
        self.log = self.root / "commands.log"
        self.database = self.root / "mlflow.db"
        self.database_uri = f"sqlite:///{self.database}"
        self.artifacts = self.root / "mlflow-artifacts"
        self.embeddings = self.root / "embeddings"
        self.models = self.root / "models"
        self.searches = self.root / "searches"

    def store_uri(self, tracking_uri: str | None) -> str:
        return tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or self.database_uri

    def new_search(self) -> SearchFolder:
        path = self.searches / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        try:
            path.mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f"Cannot write in {self.root} ({error.strerror}). Choose another --workspace."
            ) from None
        return SearchFolder(path)
