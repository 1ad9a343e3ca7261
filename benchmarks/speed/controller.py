"""What a trial costs the controller and the store, against the earlier release.

Each search is a real `launch` on a tiny file. Its trials train a network of eight units, so nearly
all that is timed is the controller and the store.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.release import RELEASE, ROOT, release_environment
from oos_trainers.core.arrays import Floats
from oos_trainers.features.defaults import DEFAULT_EMBEDDER

EXAMPLE = ROOT / "examples" / "bike_share.csv"
FEW, MANY = 20, 320
LAUNCH = """
import json, sys, time, oos_search
from oos_trainers.methods.dense_encodings import Max

clocks = []

def suggest(cls, *space):
    clocks.append((time.perf_counter(), time.process_time()))
    return {"hidden": 8, "epochs": 10}

# Only the sampler's side changes. The workers build each method from its parameters.
Max.suggest = classmethod(suggest)
result = oos_search.launch(
    "rows.csv", method="max", trials=int(sys.argv[1]), sampler="random", embedder=sys.argv[2]
)
assert not result.trials.failed, "A failed trial would look cheap."
start = clocks[10]  # By then every worker has started. That time varies by seconds.
print(json.dumps([time.perf_counter() - start[0], time.process_time() - start[1]]))
"""


def controller(data: Path, out: Path) -> dict[str, float]:
    (wall, cpu), (old_wall, old_cpu) = (
        _seconds_a_trial(environment)
        for environment in (dict(os.environ), release_environment(out))
    )
    return {
        "trials a second": 1 / wall,
        "CPU-seconds of the controller's process, a trial": cpu,
        f"trials a second / {RELEASE}": old_wall / wall,
        f"CPU time of the controller's process / {RELEASE}": cpu / old_cpu,
    }


def _seconds_a_trial(environment: dict[str, str]) -> Floats:
    """Wall and CPU time. The difference between two searches leaves out what any search costs."""

    def launch(trials: int) -> Floats:
        with tempfile.TemporaryDirectory() as folder:
            pd.read_csv(EXAMPLE)[::8].to_csv(Path(folder, "rows.csv"), index=False)
            command = [sys.executable, "-c", LAUNCH, str(trials), DEFAULT_EMBEDDER]
            printed = subprocess.check_output(
                command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
            )
        return np.array(json.loads(printed))

    return (launch(MANY) - launch(FEW)) / (MANY - FEW)
