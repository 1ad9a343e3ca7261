"""Starts, resumes, reports on and stops a search or sweep.

A run has two phases. Computing needs Ray, and writes an outcome in the search's folder. Publishing
needs the MLflow store, and turns the outcome into a result. Either can be done again after a crash,
and the two can run on different machines. Each takes seconds to import, so it is imported late.
"""

import secrets
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Final

from oos_search.data.source import absolute
from oos_search.errors import SearchFailedError
from oos_search.process.progress import Progress
from oos_search.results import Result, SearchResult, State, SweepResult, TrialCounts
from oos_search.settings.base import Settings
from oos_search.settings.request import read_request, write_request
from oos_search.settings.search import SearchSettings
from oos_search.tuning.journal import Journal
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder, Workspace
from oos_search.workspace.locking import acquire_lock, is_locked, locked, read_failure
from oos_trainers.errors import InputError, OutageError
from oos_trainers.model_selection.splits import Splits

if TYPE_CHECKING:
    from oos_search.ray_backend.job import Job
    from oos_search.ray_backend.workers import Workers

STOP_SECONDS: Final = 120
CONTROLLER_IMPORTS: Final = ("oos_trainers.methods.table", "oos_search.lifecycle.publishing")
"""A thread loads these. They must not import Ray, which is importing too."""


def start(settings: Settings, splits: Splits, progress: Progress, detach: bool) -> Result:
    """Start a search, or repeat it if another launch has taken its id in the meantime."""
    folder = Workspace(settings.workspace).new_search(settings.id)
    with acquire_lock(folder):
        if not folder.request.exists():
            folder.key_file.write_text(secrets.token_hex(16))
            if splits.has_users_texts:
                folder.path.chmod(0o700)
            records.write(folder.splits, splits, private=splits.has_users_texts)
            if isinstance(settings, SearchSettings):
                queues = list(map(absolute, settings.reviewed))
                records.write(folder.command, {"arguments": settings.arguments(), "queues": queues})
            write_request(folder, settings)
            try:
                return resume(folder, progress, detach)
            except InputError:
                if not folder.trials.exists():  # Free the id for a corrected command.
                    folder.remove()
                raise
    return repeat(folder, settings, progress, detach)


def unchanged_search(settings: Settings, splits: Splits) -> SearchFolder | None:
    """With `if_changed`: the model's last finished search, if it had these settings and rows."""
    if not (isinstance(settings, SearchSettings) and settings.if_changed):
        return None
    finished = (folder for folder in Workspace(settings.workspace).all() if folder.result.exists())
    for folder in finished:
        request = read_request(folder)
        if isinstance(request, SearchSettings) and request.model_name == settings.model_name:
            ignored = {"id", "if_changed", "workers"}
            is_same = request.model_dump(exclude=ignored) == settings.model_dump(exclude=ignored)
            earlier = records.read(folder.splits, Splits)
            return folder if is_same and _contents(earlier) == _contents(splits) else None
    return None


def _contents(splits: Splits) -> object:
    """What decides a search's model. The order of the rows, and their files, do not."""
    return Counter(replace(row, batch="") for row in splits.rows), splits.traffic


def repeat(folder: SearchFolder, settings: Settings, progress: Progress, detach: bool) -> Result:
    """Resume a search whose start command was run again, for example by a restarted pod."""
    original = read_request(folder)
    # A named rate or a protected class may have carried over, and so differ from what was typed.
    unset = {name for name in ("embedder", "protect") if not getattr(settings, name, None)}
    typed = settings.model_dump(exclude_none=True, exclude=unset)
    if original.kind != settings.kind or original.model_dump(include=set(typed)) != typed:
        progress.warn(f"Search {folder.id} exists, and keeps the settings that it began with.")
    return resume(folder, progress, detach)


def resume(folder: SearchFolder, progress: Progress, detach: bool = False) -> Result:
    if detach and not read_request(folder).cluster:
        raise InputError("Only a search on a cluster can be detached from. Add --cluster.")
    if not folder.result.exists():
        with locked(folder, progress):
            if not folder.result.exists():  # The lock's last holder may have finished the search.
                _advance(folder, read_request(folder), progress, detach)
    return _result(folder, read_request(folder), "running")


def status(folder: SearchFolder) -> Result:
    """The search's current state. For a cluster search, this also copies the job's files here."""
    settings = read_request(folder)
    state: State = "stopped"
    if is_locked(folder) and not folder.result.exists():
        return _unfinished(folder, settings, "running")
    if settings.cluster and not folder.result.exists():
        state = _job(folder, settings).collect()
        if state == "finished":
            return resume(folder, Progress())
    return _result(folder, settings, state)


def logs(folder: SearchFolder) -> str:
    settings = read_request(folder)
    if settings.cluster and not (folder.result.exists() or is_locked(folder)):
        # If the cluster is gone, show the logs that were already copied.
        with suppress(InputError, OutageError):
            _job(folder, settings).collect()
    paths = (folder.log, folder.cluster_log)
    return "".join(path.read_text("utf-8", "replace") for path in paths if path.exists())


def stop(folder: SearchFolder) -> Result:
    settings = read_request(folder)
    if is_locked(folder):
        folder.stop_request.touch()
        deadline = time.monotonic() + STOP_SECONDS
        while is_locked(folder):
            if time.monotonic() > deadline:
                raise SearchFailedError(f"Search {folder.id} has not stopped yet. See its logs.")
            time.sleep(0.5)
    elif settings.cluster and not folder.result.exists():
        _job(folder, settings).stop()
    return status(folder)


@contextmanager
def started_workers(settings: Settings, progress: Progress) -> Iterator["Workers"]:
    """Start Ray while this process does its imports, since each takes seconds."""
    from oos_search.ray_backend.workers import Workers
    from oos_trainers.features.embedding import locate_embedder

    for source in settings.embedder:  # Report a misspelt name before waiting for Ray.
        locate_embedder(source)
    progress.stage("Starting Ray")
    workers = Workers(settings.workers, settings.cpus_per_trial, settings.gpus_per_trial)
    with ExitStack() as running:
        with ThreadPoolExecutor(1) as thread:
            thread.map(import_module, CONTROLLER_IMPORTS)
            running.enter_context(workers.connected(settings.max_trials))
        yield workers


def _advance(folder: SearchFolder, settings: Settings, progress: Progress, detach: bool) -> None:
    if records.has_old_trials(folder) and not (
        settings.cluster and _job(folder, settings).collect() in ("running", "finished")
    ):
        records.set_aside_old_trials(folder)
    is_published_by_job = settings.cluster and settings.has_tracking_server
    if detach and (is_published_by_job or not folder.outcome.exists()):
        _job(folder, settings).ensure_started(progress)
    elif is_published_by_job:
        _job(folder, settings).run_to_end(progress)
    else:
        _compute_and_publish(folder, settings, progress)


def _compute_and_publish(folder: SearchFolder, settings: Settings, progress: Progress) -> None:
    needs_workers = not (settings.cluster or folder.outcome.exists())
    with started_workers(settings, progress) if needs_workers else nullcontext() as workers:
        from oos_search.lifecycle.publishing import Publisher

        publisher = Publisher(folder, settings)
        if publisher.runs.fetch_result():
            return
        with publisher.logging_trials():
            if workers:
                from oos_search.lifecycle.computing import compute

                compute(folder, settings, progress, workers)
            elif not folder.outcome.exists():
                _job(folder, settings).run_to_end(progress)
        publisher.publish(progress)


def _job(folder: SearchFolder, settings: Settings) -> "Job":
    from oos_search.ray_backend.job import Job

    return Job(folder, settings, partial(_files_to_resume, folder, settings))


def _files_to_resume(folder: SearchFolder, settings: Settings) -> Iterator[Path]:
    """What a job needs of the search's folder. Some of the files may not exist yet."""
    journal = Journal(folder.trials)
    yield from (
        folder.key_file,
        folder.splits,
        folder.command,
        folder.features,
        folder.screened,
        folder.cluster_log,
    )
    yield from journal.files_to_resume()
    if settings.has_tracking_server:  # The job logs the trials that the server still lacks.
        yield from (
            path for record in journal.records for path in journal.artifacts(record).glob("*")
        )


def _result(folder: SearchFolder, settings: Settings, state: State) -> Result:
    """The stored result, with this machine's paths. `state` applies if there is no result yet."""
    if not folder.result.exists():
        return _unfinished(folder, settings, state)
    result = records.read(folder.result, settings.result_type)
    if isinstance(result, SweepResult):
        result.csv, result.plot = folder.sweep_csv, folder.sweep_plot
    elif result.model and result.run_id:
        result.model.path = folder.workspace.models / result.run_id
        if not result.model.path.exists():
            from oos_search.lifecycle.publishing import fetch_model

            fetch_model(folder, settings, result.model)
    return result


def _unfinished(folder: SearchFolder, settings: Settings, state: State) -> SearchResult:
    failure = read_failure(folder)
    return SearchResult(
        search=folder.id,
        state="failed" if failure and state != "running" else state,
        objective=settings.objective,
        trials=TrialCounts(**Journal(folder.trials).counts()),
        error=str(failure) if failure else None,
    )
