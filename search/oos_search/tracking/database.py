"""A workspace's own SQLite store, which may be new, moved, or of another release of MLflow."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Final

import mlflow
from mlflow import MlflowClient

from oos_search.process.progress import Progress
from oos_search.workspace.layout import Workspace
from oos_trainers.core.files import cached_bytes, write_atomically
from oos_trainers.errors import InputError

_COLUMNS: Final = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def prepare(workspace: Workspace) -> None:
    """Call it before MLflow opens the store, which it would migrate in place with no copy."""
    empty = cached_bytes(f"mlflow-{mlflow.__version__}.db", _empty_database)
    if not workspace.database.exists():
        write_atomically(workspace.database, empty)
    with (
        closing(sqlite3.connect(":memory:")) as blank,
        closing(sqlite3.connect(workspace.database, timeout=60)) as own,
    ):
        blank.deserialize(empty)
        schema, needed = _schema(own), _schema(blank)
    if schema and schema != needed:
        _upgrade(workspace, schema)
    if schema:  # MLflow says what is wrong with any other file.
        relocate(workspace)


def _schema(database: sqlite3.Connection) -> str | None:
    with suppress(sqlite3.Error, TypeError):
        return str(database.execute("SELECT version_num FROM alembic_version").fetchone()[0])
    return None


def _upgrade(workspace: Workspace, schema: str) -> None:
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(Path(mlflow.__file__).parent / "store" / "db_migrations"))
    if schema not in {script.revision for script in scripts.walk_revisions()}:
        copy = max(workspace.database_copies, key=lambda path: path.stat().st_mtime, default=None)
        back = f", or put {copy.name} in its place, which lacks all later runs" if copy else ""
        raise InputError(
            f"{workspace.database} was migrated by a newer MLflow than {mlflow.__version__}. "
            f"Upgrade MLflow{back}."
        )
    copy = workspace.database.with_name(f"mlflow-before-upgrade-{schema}.db")
    write_atomically(copy, workspace.database.read_bytes())
    command = [sys.executable, "-m", "mlflow", "db", "upgrade", workspace.database_uri]
    if subprocess.run(command, capture_output=True).returncode:
        copy.replace(workspace.database)
        raise InputError(
            f"MLflow cannot migrate {workspace.database}. Run `mlflow db upgrade` to see why."
        )
    Progress().warn(
        f"The store was migrated for MLflow {mlflow.__version__}. The old one is {copy}."
    )


def _empty_database() -> bytes:
    """MLflow takes seconds to make its tables, so each user makes them once."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        space = Workspace(scratch)
        MlflowClient(space.database_uri, space.database_uri).search_registered_models(max_results=1)
        with closing(sqlite3.connect(space.database)) as database, database:
            # The default experiment points at the current folder. `relocate` mends this address.
            database.execute(
                "UPDATE experiments SET artifact_location = ?", [space.artifacts.as_uri()]
            )
        return space.database.read_bytes()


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
