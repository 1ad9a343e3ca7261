"""Ends processes that would outlive this one if it were killed."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def ended_with_this_process(processes: Iterable[psutil.Process]) -> Iterator[None]:
    """A watcher waits for the end of its input, which comes however this process ends."""
    command = [sys.executable, "-P", __file__, *(str(each.pid) for each in processes)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield


if __name__ == "__main__":
    watched = []
    for pid in map(int, sys.argv[1:]):
        with suppress(psutil.Error):
            watched.append(psutil.Process(pid))
    sys.stdin.read()
    for process in watched:
        with suppress(psutil.Error):
            process.kill()  # It does nothing if the number now belongs to another process.
