"""The entry point of a cluster job: python -m oos_search.lifecycle.job_driver FOLDER"""

import shutil
import sys
import tempfile
from pathlib import Path

from oos_search.lifecycle.computing import compute
from oos_search.lifecycle.runner import resume, started_workers
from oos_search.ray_backend.log_channel import Outbox
from oos_search.settings.request import read_request
from oos_search.workspace.layout import SearchFolder, Workspace
from oos_search.workspace.locking import locked
from oos_trainers.core.background import repeating


def main(shipped: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="oos-job-") as root:
        # Work on a copy, because Ray caches the job's working directory for other jobs.
        folder = SearchFolder(shutil.copytree(shipped, Workspace(root).searches / shipped.name))
        settings, outbox = read_request(folder), Outbox(folder, sys.stdout)
        try:
            with repeating(outbox.send_files, seconds=2):
                if settings.has_tracking_server:
                    resume(folder, outbox)
                else:
                    with locked(folder, outbox), started_workers(settings, outbox) as workers:
                        compute(folder, settings, outbox, workers)
        finally:
            outbox.send_files()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
