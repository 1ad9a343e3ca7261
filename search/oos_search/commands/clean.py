"""`oos-search clean`: frees a workspace's caches, old searches and old samples of traffic.

The MLflow store and the models stay, so every version can still be used and rolled back to.
"""

import shutil
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from oos_search.commands.listing import listed_search
from oos_search.workspace.layout import Workspace


class Removable(BaseModel):
    path: Path
    what: str
    bytes: int


def removables(workspace: Workspace, days: float) -> list[Removable]:
    """The newest finished search of each name stays, as do searches that may be at work."""
    cutoff, names = datetime.now(UTC) - timedelta(days=days), set()
    found, is_busy = [], False
    for folder in workspace.all():
        search = listed_search(folder)
        is_busy |= search.state == "running"
        if search.state == "finished" and (search.name, search.kind) not in names:
            names.add((search.name, search.kind))
        elif search.state not in ("running", "submitted") and search.started < cutoff:
            found.append(_removable(folder.path, f"a {search.state} {search.kind or 'search'}"))
    # The newest sample stays, as its queue may still be filled.
    for sample in sorted(workspace.traffic.glob("*"))[:-1]:
        if datetime.fromtimestamp(sample.stat().st_mtime, UTC) < cutoff:
            found.append(_removable(sample, "messages that a review kept"))
    if workspace.embeddings.is_dir() and not is_busy:
        found.append(_removable(workspace.embeddings, "cached embeddings"))
    return found


def remove(found: Iterable[Removable]) -> None:
    for each in found:
        shutil.rmtree(each.path)


def _removable(path: Path, what: str) -> Removable:
    size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    return Removable(path=path, what=what, bytes=size)
