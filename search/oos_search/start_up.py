"""Imports are most of a short command's time."""

import atexit
import gc
import importlib


def collect_rarely() -> None:
    """The libraries make millions of lasting objects, and each walk over those takes long."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def warm_worker() -> None:
    """Tune's actors take over the processes that have run this."""
    collect_rarely()
    for module in ("worker", "training"):
        importlib.import_module(f"oos_search.trials.{module}")
