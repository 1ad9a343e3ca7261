"""Imports are most of a short command's time."""

import atexit
import gc


def collect_rarely() -> None:
    """The libraries make millions of lasting objects, and each walk over those takes long."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
