"""Sends progress and files from a job to its submitter, as lines of the job's log.

The log is all that the Jobs API lets a submitter read. It outlives the job, and needs no port or
storage of its own. Through it the submitter keeps a copy of the search's folder.
"""

import base64
import io
import json
import threading
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, TextIO

from oos_search.process.progress import Progress
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.files import write_atomically

LINE_PREFIX: Final = "@oos-search "
PIECE_LENGTH: Final = 60_000
"""How many characters of a base64-encoded archive go on one log line."""


class Outbox(Progress):
    """The job's end of the channel, which also serves as its progress display."""

    def __init__(self, folder: SearchFolder, log: TextIO) -> None:
        super().__init__(quiet=True)
        self._folder, self._job_log, self._writing = folder, log, threading.Lock()
        self._sent = self._versions()

    def stage(self, title: str) -> None:
        super().stage(title)
        self._send("stage", title)

    def advance(self, done: int, total: int | None, detail: str = "") -> None:
        super().advance(done, total, detail)
        self._send("advance", done, total, detail)

    def warn(self, message: str) -> None:
        super().warn(message)
        self._send("warn", message)

    def send_files(self) -> None:
        """Send the files that changed since the last call, as one zip archive."""
        changed = dict(self._versions().items() - self._sent.items())
        if not changed:
            return
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            # Oldest first, so that a record never arrives before the files that it refers to.
            for path in sorted(changed, key=changed.__getitem__):
                with suppress(FileNotFoundError):
                    archive.write(path, path.relative_to(self._folder.path))
        text = base64.b64encode(buffer.getvalue()).decode()
        for start in range(0, len(text), PIECE_LENGTH):
            self._send("piece", text[start : start + PIECE_LENGTH])
        self._send("parcel")
        self._sent |= changed

    def _versions(self) -> dict[Path, tuple[int, int]]:
        # Files can appear during a listing. A second one catches any file that was written
        # before a file in the first.
        paths = {*self._folder.path.rglob("[!.]*"), *self._folder.path.rglob("[!.]*")}
        versions = {}
        for path in paths - {self._folder.lock}:
            with suppress(FileNotFoundError):
                if path.is_file():
                    versions[path] = (path.stat().st_mtime_ns, path.stat().st_size)
        return versions

    def _send(self, *message: Any) -> None:
        with self._writing:
            self._job_log.write(f"\n{LINE_PREFIX}{json.dumps(message)}\n")
            self._job_log.flush()


class Inbox:
    """The submitter's end of the channel: it shows the progress and unpacks the files."""

    def __init__(self, folder: SearchFolder, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self._unfinished_line = ""
        self._pieces: list[str] = []
        self.characters_read = 0
        self.last_output_line = ""
        """The last ordinary log line, which gives the cause if the job failed to start."""

    def read(self, text: str) -> None:
        self.characters_read += len(text)
        *lines, self._unfinished_line = (self._unfinished_line + text).split("\n")
        for line in lines:
            if not line.startswith(LINE_PREFIX):
                self.last_output_line = line.strip()[:200] or self.last_output_line
                continue
            with suppress(json.JSONDecodeError):  # A killed job leaves half a line.
                self._receive(json.loads(line.removeprefix(LINE_PREFIX)))

    def _receive(self, message: list[Any]) -> None:
        match message:
            case ["stage", title]:
                self._progress.stage(title)
            case ["advance", done, total, detail]:
                self._progress.advance(done, total, detail)
            case ["warn", warning]:
                self._progress.warn(warning)
            case ["piece", piece]:
                self._pieces.append(piece)
            case ["parcel"]:
                self._unpack(base64.b64decode("".join(self._pieces)))
                self._pieces = []

    def _unpack(self, zipped: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(zipped)) as archive:
            for name in archive.namelist():
                path = (self._folder.path / name).resolve()
                if path == self._folder.log:
                    path = self._folder.cluster_log
                if path.is_relative_to(self._folder.path) and path != self._folder.request:
                    write_atomically(path, archive.read(name))
