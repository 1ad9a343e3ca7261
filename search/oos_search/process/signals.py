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
    def terminate(*_: object) -> None:
        raise Terminated

    with keeping_sigterm():
        _handle_sigterm(terminate)
        yield


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """`ray.init` puts in a handler of its own."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        _handle_sigterm(handler)


def _handle_sigterm(handler: Any) -> None:
    if threading.current_thread() is threading.main_thread():  # No other may.
        signal.signal(signal.SIGTERM, handler)
