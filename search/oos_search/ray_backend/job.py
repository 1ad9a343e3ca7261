"""A search's job, as its submitter sees it."""

import asyncio
import secrets
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final

from aiohttp import ClientError
from ray.job_submission import JobStatus

from oos_search.errors import SearchFailedError
from oos_search.process.progress import Progress
from oos_search.ray_backend.jobs_client import connect, is_outage
from oos_search.ray_backend.log_channel import Inbox
from oos_search.ray_backend.packing import STOP_SECONDS, pack
from oos_search.results import State
from oos_search.settings.base import Settings
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder
from oos_search.workspace.locking import read_failure
from oos_trainers.core.retries import retrying
from oos_trainers.errors import OutageError

UNREACHABLE_SECONDS: Final = 120
SILENT_SECONDS: Final = 60
"""A log that is silent for this long may have a dead connection, so it is opened again."""
CAUGHT_UP_SECONDS: Final = 1.5
COLLECT_SECONDS: Final = 10
NETWORK_ERRORS: Final = (RuntimeError, OSError, ClientError)
"""Ray's client raises a RuntimeError for any reply that it does not expect."""

STATES: Final[dict[JobStatus, State]] = {
    JobStatus.PENDING: "running",
    JobStatus.RUNNING: "running",
    JobStatus.SUCCEEDED: "finished",
    JobStatus.STOPPED: "stopped",
    JobStatus.FAILED: "failed",
}


class Job:
    """The latest job of a search. Resuming submits another, with the trials so far."""

    def __init__(
        self, folder: SearchFolder, settings: Settings, files_to_send: Callable[[], Iterable[Path]]
    ) -> None:
        self._folder, self._settings, self._files_to_send = folder, settings, files_to_send
        self._client = connect(str(settings.cluster))
        self._id = records.read(folder.job, str) if folder.job.exists() else ""

    def collect(self) -> State:
        """Bring the folder up to date with what the job has sent."""
        inbox = Inbox(self._folder, Progress(quiet=True))
        read = partial(self._read_log, inbox, CAUGHT_UP_SECONDS, COLLECT_SECONDS)
        try:
            return retrying(read, is_outage)
        except NETWORK_ERRORS as error:
            raise self._unreachable() from error

    def ensure_started(self, progress: Progress) -> None:
        if self.collect() in ("running", "finished"):
            return
        progress.stage(f"Submitting search {self._folder.id} to {self._settings.cluster}")
        self._folder.failure.unlink(missing_ok=True)
        self._id = f"oos-search-{self._folder.id}-{secrets.token_hex(2)}"
        records.write(self._folder.job, self._id)
        with tempfile.TemporaryDirectory() as scratch:
            submission = pack(self._folder, self._settings, self._files_to_send(), Path(scratch))
            self._client.submit_job(submission_id=self._id, **submission)

    def run_to_end(self, progress: Progress) -> None:
        """Follow the job to its end. Interrupting this process also stops the job."""
        inbox = Inbox(self._folder, progress)
        try:
            self.ensure_started(progress)
            state = self._follow(inbox)
        except KeyboardInterrupt:
            self.stop()
            raise
        if state != "finished":
            raise read_failure(self._folder) or SearchFailedError(
                f"The cluster's job has {state} ({inbox.last_output_line or 'with no message'}). "
                f"Carry on with `oos-search resume {self._folder.id}`."
            )

    def stop(self) -> None:
        if self._state() == "running":
            self._client.stop_job(self._id)
        deadline = time.monotonic() + 2 * STOP_SECONDS
        while self._state() == "running" and time.monotonic() < deadline:
            time.sleep(0.5)
        self.collect()

    def _follow(self, inbox: Inbox) -> State:
        last_heard = time.monotonic()
        while time.monotonic() - last_heard < UNREACHABLE_SECONDS:
            heard_before = inbox.characters_read
            with suppress(*NETWORK_ERRORS):
                if (state := self._read_log(inbox, SILENT_SECONDS)) != "running":
                    return state
                last_heard = time.monotonic()
            if inbox.characters_read > heard_before:
                last_heard = time.monotonic()
            time.sleep(0.5)
        raise self._unreachable()

    def _unreachable(self) -> OutageError:
        return OutageError(
            f"The cluster no longer answers. When it does, `oos-search resume {self._folder.id}`."
        )

    def _state(self) -> State | None:
        """None if the cluster has no such job: it was never submitted, or the head restarted."""
        jobs = (job for job in self._client.list_jobs() if job.submission_id == self._id)
        return next((STATES[job.status] for job in jobs), None)

    def _read_log(self, inbox: Inbox, silence: float, most: float | None = None) -> State:
        """Read until the log ends, or falls silent. A running job's is read for `most` seconds."""
        state = self._state()  # Read before the log, so that an ended job's log is complete.
        if state == "running":
            with suppress(TimeoutError):
                asyncio.run(asyncio.wait_for(self._stream(inbox, silence), most))
        elif state:
            asyncio.run(self._stream(inbox, SILENT_SECONDS))
        return state or "stopped"

    async def _stream(self, inbox: Inbox, silence: float) -> None:
        """The log comes in pieces, always from its beginning, and is never held whole."""
        position, pieces = 0, aiter(self._client.tail_job_logs(self._id))
        # The first piece waits for the connection too.
        while text := await asyncio.wait_for(
            anext(pieces, None), silence if position else 2 * silence
        ):
            inbox.read(text[max(0, inbox.characters_read - position) :])
            position += len(text)
