"""Starts Ray while this process and the workers do their imports, since each takes seconds."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Final

from oos_search.process.progress import Progress
from oos_search.ray_backend.workers import Workers
from oos_search.settings.base import Settings
from oos_trainers.features.embedding import locate_embedder

WORKER_IMPORTS: Final = ("oos_search.search.preload",)
CONTROLLER_IMPORTS: Final = ("oos_trainers.methods.table", "oos_search.lifecycle.publishing")
"""These load torch and MLflow on a thread. They must not import Ray, which is importing too."""


@contextmanager
def started_workers(settings: Settings, progress: Progress) -> Iterator[Workers]:
    for source in settings.embedder:  # Report a misspelt name before waiting for Ray.
        locate_embedder(source)
    progress.stage("Starting Ray")
    workers = Workers(settings.workers, settings.cpus_per_trial, settings.gpus_per_trial)
    with ExitStack() as running:
        with ThreadPoolExecutor(1) as thread:
            thread.map(import_module, CONTROLLER_IMPORTS)
            running.enter_context(workers.connected(settings.max_trials, WORKER_IMPORTS))
        yield workers
