"""`oos-search clean`: frees a workspace's caches, old searches, and old reviews of traffic.

The MLflow store and the models stay, so every version can still be used and rolled back to.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from oos_search.commands.listing import listed_search
from oos_search.data.queues import PAGE, QUEUE, read_queue
from oos_search.data.reading import Reader
from oos_search.workspace.layout import Workspace
from oos_trainers.errors import InputError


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
    for review in sorted(filter(Path.is_dir, workspace.reviews.glob("*"))):
        if all(datetime.fromtimestamp(f.stat().st_mtime, UTC) < cutoff for f in review.iterdir()):
            if _is_unlabelled(review, workspace):
                found.append(_removable(review, "a review with no labels"))
            elif (review / PAGE).exists():
                found.append(_removable(review / PAGE, "a review's page; its labels stay"))
    if workspace.embeddings.is_dir() and not is_busy:
        found.append(_removable(workspace.embeddings, "cached embeddings"))
    return found


def remove(found: Iterable[Removable]) -> None:
    for each in found:
        if each.path.is_dir():
            shutil.rmtree(each.path)
        else:
            each.path.unlink()


def _is_unlabelled(review: Path, workspace: Workspace) -> bool:
    """Any file of the user's own, or a queue that cannot be read, may hold labels."""
    if {file.name for file in review.iterdir()} - {PAGE, QUEUE}:
        return False
    with suppress(InputError):
        queue = review / QUEUE
        return not (queue.exists() and read_queue(Reader(), str(queue), workspace).rows)
    return False


def _removable(path: Path, what: str) -> Removable:
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    return Removable(path=path, what=what, bytes=size)
