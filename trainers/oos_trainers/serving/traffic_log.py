"""Appends each answered text to a log of JSON lines, which `review` reads."""

import json
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Final

from oos_trainers.core.background import repeating
from oos_trainers.core.stamps import unique_stamp
from oos_trainers.errors import first_line
from oos_trainers.serving.served_model import Answers

ROTATION_BYTES: Final = 32 * 2**20
"""A local log is renamed at this size. It keeps each file within the limit of what is read."""
UPLOAD_SECONDS: Final = 60
LOGGED: Final = (
    "text",
    "label",
    "labels",
    "out_of_scope",
    "oos_score",
    "confidence",
    "sure",
    "reason",
)

logger = logging.getLogger(__name__)


class TrafficLog:
    """A log that cannot be written gives a warning, and never fails a request.

    An object store cannot append. So for a URL, lines wait in memory, and `upload` writes them as a
    new object. Rotated files and objects are named after the log, with their time added.
    """

    def __init__(self, location: str) -> None:
        self._location, self._lock = location, threading.Lock()
        self._waiting = bytearray()
        self._is_failing = False

    def append(self, answers: Answers, ids: Sequence[object] = ()) -> None:
        now, model = datetime.now(UTC).isoformat(timespec="seconds"), answers.model
        records = (
            {"time": now, "model": model.name, "version": model.version, "id": id}
            | {key: getattr(each, key) for key in LOGGED}
            for each, id in zip_longest(answers.predictions, ids)
        )
        lines = "".join(
            f"{json.dumps(record, ensure_ascii=False)}\n" for record in records
        ).encode()
        with self._lock, self._tolerating_failure():
            if "://" not in self._location:
                self._append_to_file(Path(self._location).expanduser(), lines)
            elif len(self._waiting) < ROTATION_BYTES:
                self._waiting += lines

    @contextmanager
    def uploading(self) -> Iterator[None]:
        """Upload every minute while the block runs, and once more at its end."""
        with repeating(self.upload, UPLOAD_SECONDS):
            yield
        self.upload()

    def upload(self) -> None:
        """Send the waiting lines. If that fails they wait on, up to `ROTATION_BYTES` of them."""
        with self._lock:
            content = bytes(self._waiting)
        if content:
            with self._tolerating_failure():
                import fsspec  # The light package has it only with the extra s3.

                with fsspec.open(_stamped(self._location), "wb", expand=False) as file:
                    file.write(content)
                with self._lock:
                    del self._waiting[: len(content)]

    def _append_to_file(self, path: Path, lines: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.stat().st_size >= ROTATION_BYTES:
            path.rename(_stamped(str(path)))
        with open(path, "a+b", opener=partial(os.open, mode=0o600)) as file:
            if path.is_file():
                path.chmod(0o600)
                # A full disk may have left half a line.
                file.seek(max(file.tell() - 1, 0))
                if file.read(1) not in (b"", b"\n"):
                    lines = b"\n" + lines
            file.write(lines)

    @contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        """Warn once for each run of failures."""
        try:
            yield
            self._is_failing = False
        # Each of fsspec's file systems has errors of its own, with no common base.
        except Exception as error:
            if not self._is_failing:
                logger.warning("The traffic log cannot be written: %s", first_line(error))
            self._is_failing = True


def _stamped(location: str) -> str:
    return f"{location.removesuffix('.jsonl')}-{unique_stamp()}.jsonl"
