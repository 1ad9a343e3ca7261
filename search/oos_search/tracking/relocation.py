"""Points a copied or moved workspace's store at its own artifacts."""

import sqlite3
from contextlib import closing
from typing import Final

from oos_search.workspace.layout import Workspace

_COLUMNS: Final = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def relocate(workspace: Workspace) -> None:
    """MLflow stores absolute addresses, and has no call that changes them."""
    if not workspace.database.exists():
        return
    here = workspace.artifacts.resolve().as_uri()
    with closing(sqlite3.connect(workspace.database, timeout=60)) as database, database:
        found = {
            place for (place,) in database.execute("SELECT artifact_location FROM experiments")
        }
        for old in found - {here}:
            if old.startswith("file:") and old.endswith(f"/{workspace.artifacts.name}"):
                for table, column in _COLUMNS:
                    database.execute(
                        f"UPDATE {table} SET {column} = :here || substr({column}, :length + 1) "
                        f"WHERE substr({column}, 1, :length) = :old",
                        {"here": here, "old": old, "length": len(old)},
                    )
