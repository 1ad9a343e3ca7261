"""The names of registered models, and a quick way to the copies of a workspace's own."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Final

from oos_search.workspace.layout import Workspace

CHAMPION: Final = "champion"
CHALLENGER: Final = "challenger"
REFERENCE: Final = re.compile(r"(?:models:/)?(?P<name>[^@/]+)(?:[@/](?P<which>.+))?")
"""`models:/NAME@ALIAS`, `models:/NAME/NUMBER`, or a bare name."""

_RUN_OF_VERSION: Final = """
    SELECT run_id, source FROM model_versions WHERE name = :name AND version = coalesce(:number, (
        SELECT version FROM registered_model_aliases WHERE name = :name AND alias = :which
    ))
"""


def local_copy(workspace: Workspace, reference: str) -> Path | None:
    """The folder of a version in the workspace's SQLite store, or None to leave it to MLflow.

    Importing MLflow for this one look-up would take two thirds of the time of `predict`.
    """
    if not (parts := REFERENCE.fullmatch(reference)):
        return None
    which = parts["which"] or CHAMPION
    wanted = {"name": parts["name"], "which": which, "number": which if which.isdecimal() else None}
    uri = f"{workspace.database.as_uri()}?mode=ro"
    with suppress(sqlite3.Error, UnicodeError), closing(sqlite3.connect(uri, uri=True)) as database:
        for run_id, source in database.execute(_RUN_OF_VERSION, wanted):
            # The addresses in a workspace that has moved are mended when MLflow opens it.
            is_in_place = str(source).startswith(workspace.artifacts.resolve().as_uri())
            if is_in_place and run_id and (folder := workspace.models / run_id).is_dir():
                return Path(folder)
    return None
