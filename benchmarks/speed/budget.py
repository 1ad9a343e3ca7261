"""Whether a time budget bounds a search."""

from functools import partial
from pathlib import Path

from benchmarks.protocols import folds
from benchmarks.searches import search
from oos_search.lifecycle.runner import WORKER_IMPORTS
from oos_search.ray_backend.local import running_ray
from oos_trainers.features.defaults import DEFAULT_EMBEDDER


def budget(data: Path, out: Path) -> dict[str, float]:
    """On CLINC150. The search of two trials goes second, so only the first may have to embed."""
    [files] = folds(data, "clinc150", out)
    run = partial(search, out, embedder=DEFAULT_EMBEDDER, **files)
    with running_ray(cpus=None, preload=WORKER_IMPORTS):
        bounded = run(name="bounded", preset="best", time_budget="60s")["seconds"]
        shortest = run(name="shortest", trials=2)["seconds"]
    return {
        "seconds more than two trials": bounded - shortest,
        "time / two trials'": bounded / shortest,
    }
