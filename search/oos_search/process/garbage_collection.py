"""Tunes the garbage collector to speed up imports, which dominate a short command's time."""

import atexit
import gc


def collect_rarely() -> None:
    """Collect garbage less often, and skip the collection at exit.

    The libraries create millions of long-lived objects, and each pass over them is slow.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
