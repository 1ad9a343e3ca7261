"""The progress display. It writes to standard error, leaving standard output for the result."""

import logging
import sys
import time
from typing import Final, Self

from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

QUIET_SECONDS: Final = 15
"""Where output is redirected, a stage that takes long says how far it is this often."""

logger = logging.getLogger(__name__)
logger.setLevel(logging.INFO)


class Progress:
    """Shows one live line on a terminal, or prints a line per stage when output is redirected."""

    def __init__(self, quiet: bool = False) -> None:
        # Keep the current stderr, because `library_output_to` is about to redirect it.
        self._console = Console(file=sys.stderr, quiet=quiet, markup=False, highlight=False)
        self._bars = Bars(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=24),
            TextColumn("{task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bars.add_task("Starting", total=None, detail="")
        self.warnings: list[str] = []
        self._title, self._logged_at = "", time.monotonic()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def stage(self, title: str) -> None:
        self._bars.remove_task(self._task)
        self._task = self._bars.add_task(title, total=None, detail="")
        self._title = title
        self._log(title)

    def advance(self, done: int, total: int | None, detail: str = "") -> None:
        count = f"{done}/{total}" if total else str(done)
        detail = f"{count} {detail}".strip()
        self._bars.update(self._task, completed=done, total=total, detail=detail)
        if time.monotonic() < self._logged_at + QUIET_SECONDS:
            logger.info("  %s", detail)
        else:
            self._log(f"  {self._title}: {detail}")

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        logger.info("Warning: %s", message)
        self._console.print(f"Warning: {message}", style="yellow", soft_wrap=True, emoji=False)

    def _log(self, line: str) -> None:
        logger.info(line)
        self._logged_at = time.monotonic()
        if not self._console.is_terminal:
            self._console.print(line, soft_wrap=True, emoji=False)
