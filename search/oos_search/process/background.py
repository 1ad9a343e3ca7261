"""A chore that is done again and again while something else runs."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def repeating(chore: Callable[[], None], seconds: float = 0.5) -> Iterator[None]:
    """On a thread. A failure is logged, and the chore is tried again a little later."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            try:
                chore()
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
