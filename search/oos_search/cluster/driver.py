"""The program that a cluster runs: python -m oos_search.cluster.driver FOLDER"""

import shutil
import sys
import tempfile
from pathlib import Path

from oos_search.cluster.log_channel import Outbox
from oos_search.cluster.packing import unpack_credentials
from oos_search.computing import compute
from oos_search.conductor import carry_on
from oos_search.locking import in_charge
from oos_search.order import read_order
from oos_search.process.background import repeating
from oos_search.workers.head_start import started_workers
from oos_search.workspace import SearchFolder, Workspace


def main(shipped: Path) -> None:
    unpack_credentials()
    with tempfile.TemporaryDirectory(prefix="oos-job-") as root:
        # A copy, because Ray keeps the job's working folder for others to use.
        folder = SearchFolder(shutil.copytree(shipped, Workspace(root).searches / shipped.name))
        settings, outbox = read_order(folder), Outbox(folder, sys.stdout)
        try:
            with repeating(outbox.send_files, seconds=2):
                if settings.has_tracking_server:
                    carry_on(folder, outbox)
                else:
                    with in_charge(folder, outbox), started_workers(settings, outbox) as workers:
                        compute(folder, settings, outbox, workers)
        finally:
            outbox.send_files()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
