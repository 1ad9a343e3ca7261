"""Runs a function periodically on a background thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def repeating(task: Callable[[], None], seconds: float = 0.5) -> Iterator[None]:
    """Call `task` on a thread every `seconds`, until the `with` block ends.

    If it raises, the error is logged and the next call comes after a longer pause.
    """
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            try:
                task()
            except Exception as error:
                logger.warning("This will be tried again: %s", error)
                done.wait(10 * seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
