"""Copies finished trials to MLflow in a process of its own, so that the controller need not.

It stops when its standard input closes, which also happens if the controller is killed. Once it
reads `FINISH` there, it copies the remaining trials and ends.
"""

import os
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Final

from oos_search.process.environment import collect_rarely
from oos_search.settings.request import read_request
from oos_search.tracking.runs import Runs
from oos_search.tracking.store import store_of
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.background import repeating

FINISH: Final = b"."
STOP_SECONDS: Final = 15
WORTH_STARTING_TRIALS: Final = 12
WORTH_STARTING_SECONDS: Final = 30
"""Its imports take seconds. A search that ends sooner, with fewer trials, is logged at its end."""


@contextmanager
def copying_trials(folder: SearchFolder, trial_settings: Collection[str]) -> Iterator[None]:
    """After an error, here or in the store, the trials not yet copied are left for `Runs.sync`."""
    started = time.monotonic()
    processes: list[subprocess.Popen[bytes]] = []

    def start_if_worthwhile() -> None:
        if processes or not (trials := len(list(folder.trials.glob("*.json")))):
            return
        if trials >= WORTH_STARTING_TRIALS or time.monotonic() > started + WORTH_STARTING_SECONDS:
            processes.append(_start(folder, trial_settings))

    try:
        with repeating(start_if_worthwhile):
            yield
        for process in processes:
            assert process.stdin
            with suppress(OSError):  # It has ended already.
                os.write(process.stdin.fileno(), FINISH)
            while process.poll() is None:  # `wait` would not let `oos-search stop` interrupt.
                time.sleep(0.1)
    finally:
        for process in processes:
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _start(folder: SearchFolder, trial_settings: Collection[str]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", __name__, str(folder.path), *trial_settings]
    with folder.log.open("a") as log:
        # In a session of its own, so that Ctrl-C reaches only the controller.
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )


def main(folder: SearchFolder, trial_settings: Collection[str]) -> None:
    collect_rarely()
    settings, search_ended, input_closed = read_request(folder), Event(), Event()

    def wait_for_controller() -> None:
        while os.read(sys.stdin.fileno(), 1) == FINISH:
            search_ended.set()
        input_closed.set()
        search_ended.set()

    Thread(target=wait_for_controller, daemon=True).start()
    runs = Runs(store_of(folder, settings), folder, settings, trial_settings)
    with repeating(partial(runs.sync, input_closed.is_set), seconds=0.2):
        search_ended.wait()
    runs.sync(input_closed.is_set)


if __name__ == "__main__":
    main(SearchFolder(Path(sys.argv[1])), sys.argv[2:])
