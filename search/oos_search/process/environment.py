"""Settings of the whole process: its environment variables, and its garbage collector."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def collect_rarely() -> None:
    """Collect garbage less often, and skip the collection at exit.

    The libraries create millions of long-lived objects, and each pass over them is slow.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
