"""SIGTERM ends a search as cleanly as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Terminated(KeyboardInterrupt):
    """SIGTERM has arrived."""


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    arrived = threading.Event()

    def terminate(*_: object) -> None:
        arrived.set()
        raise Terminated

    with keeping_sigterm():
        _handle_sigterm(terminate)
        try:
            yield
        except KeyboardInterrupt as interruption:
            # Ray's core catches any interruption, and raises a plain KeyboardInterrupt instead.
            raise (Terminated() if arrived.is_set() else interruption) from None


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """Restore the SIGTERM handler afterwards, because `ray.init` installs its own."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        _handle_sigterm(handler)


def _handle_sigterm(handler: Any) -> None:
    # Python lets only the main thread set a signal handler.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)
