"""A file lock, which lets only one process at a time run a search."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from oos_search.errors import SearchFailedError
from oos_search.process.library_output import library_output_to
from oos_search.process.progress import Progress
from oos_search.process.signals import stopping_on_sigterm, terminate
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.background import repeating
from oos_trainers.errors import InputError, first_line

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Failure:
    message: str
    is_input: bool


def acquire_lock(folder: SearchFolder) -> AbstractContextManager[object]:
    """The thread that holds the lock may take it again. A killed process releases it."""
    try:
        return FileLock(folder.lock, is_singleton=True).acquire(timeout=2)
    except Timeout:
        raise InputError(f"Search {folder.id} is running. Wait, or `oos-search stop` it.") from None
    except FileNotFoundError:  # The holder removed the folder. Acquiring again makes a new one.
        return acquire_lock(folder)


@contextmanager
def locked(folder: SearchFolder, progress: Progress) -> Iterator[None]:
    """Hold the folder's lock, stop when `oos-search stop` asks, and record any failure."""
    thread = threading.current_thread()

    def stop_if_requested() -> None:
        if folder.stop_request.exists():
            folder.stop_request.unlink()
            terminate(thread)

    lock = acquire_lock(folder)
    folder.failure.unlink(missing_ok=True)
    folder.stop_request.unlink(missing_ok=True)
    with (
        lock,
        stopping_on_sigterm(),
        library_output_to(folder.log),
        progress,
        repeating(stop_if_requested),
    ):
        try:
            yield
        except (InputError, SearchFailedError) as error:
            _record(folder, _Failure(str(error), isinstance(error, InputError)))
            raise
        except Exception as error:
            logger.exception("The search failed.")
            message = f"{first_line(error)}. See `oos-search logs {folder.id}`, then `resume` it."
            _record(folder, _Failure(message, is_input=False))
            raise SearchFailedError(message) from error


def _record(folder: SearchFolder, failure: _Failure) -> None:
    with suppress(OSError):  # The failure may be a full disk.
        records.write(folder.failure, failure)


def is_locked(folder: SearchFolder) -> bool:
    try:
        with FileLock(folder.lock, timeout=0):
            return False
    except Timeout:
        return True


def read_failure(folder: SearchFolder) -> InputError | SearchFailedError | None:
    if not folder.failure.exists():
        return None
    failure = records.read(folder.failure, _Failure)
    return (InputError if failure.is_input else SearchFailedError)(failure.message)
