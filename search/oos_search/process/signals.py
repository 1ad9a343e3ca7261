"""SIGTERM ends a search as cleanly as Ctrl-C does."""

import _thread
import ctypes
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

    def on_sigterm(*_: object) -> None:
        arrived.set()
        raise Terminated

    with keeping_sigterm():
        _handle_sigterm(on_sigterm)
        try:
            yield
        except KeyboardInterrupt as interruption:
            # Ray's core catches any interruption, and raises a plain KeyboardInterrupt instead.
            raise (Terminated() if arrived.is_set() else interruption) from None


def terminate(thread: threading.Thread) -> None:
    """Raise `Terminated` in a thread of this process.

    A real signal would end the whole process if the search runs on another thread than the main
    one, and always on Windows.
    """
    if thread is threading.main_thread():
        _thread.interrupt_main(signal.SIGTERM)
    else:
        identity = ctypes.c_ulong(thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(Terminated))


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """Restore the SIGTERM handler afterwards, because `ray.init` installs its own."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    except SystemExit as error:
        if error.code != signal.SIGTERM:  # Ray's handler exits with the signal's number.
            raise
        raise Terminated from None
    finally:
        _handle_sigterm(handler)


def _handle_sigterm(handler: Any) -> None:
    # Python lets only the main thread set a signal handler.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)
