"""A search as MLflow runs: one parent, and a child for each trial."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Final

from mlflow.entities import Metric, Param

from oos_search.settings import Settings
from oos_search.tracking.store import FORMAT_TAG, Store
from oos_search.trials.journal import Journal
from oos_search.trials.trial import TrialRecord
from oos_search.workspace import SearchFolder

POLL_SECONDS: Final = 0.5

logger = logging.getLogger(__name__)


class Runs:
    """Copies a journal to MLflow."""

    def __init__(self, store: Store, folder: SearchFolder, settings: Settings) -> None:
        self._client, self._folder = store.client, folder
        self._experiment = store.experiment_id(settings.model_name)
        self._tags = FORMAT_TAG | {"search": folder.id}
        self.parent_id: str = self._client.create_run(
            self._experiment, run_name=folder.id, tags=self._tags | {"kind": "search"}
        ).info.run_id
        # The store's address may hold a password.
        params = settings.model_dump(mode="json", exclude={"tracking_uri"}, exclude_none=True)
        self._client.log_batch(self.parent_id, params=_params(params))
        self.run_ids: dict[int, str] = {}
        """By trial number."""

    @contextmanager
    def following(self, journal: Journal) -> Iterator[None]:
        """Log trials as they finish, on a thread, so that Tune's loop never waits for the store."""
        stop = threading.Event()

        def follow() -> None:
            while not stop.wait(POLL_SECONDS):
                try:
                    self._catch_up(journal)
                except Exception:
                    logger.exception("Logging to MLflow failed, and will be tried again.")

        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            self._catch_up(journal)

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        self._client.log_batch(self.parent_id, metrics=_metrics(metrics, time.time()))

    def end(self, status: str) -> None:
        if self._folder.artifacts.is_dir():
            self._client.log_artifacts(self.parent_id, str(self._folder.artifacts))
        self._client.set_terminated(self.parent_id, status)

    def _catch_up(self, journal: Journal) -> None:
        for record in journal.records[len(self.run_ids) :]:
            self.run_ids[record.proposal.number] = self._log_trial(record, journal)

    def _log_trial(self, record: TrialRecord, journal: Journal) -> str:
        proposal = record.proposal
        tags = self._tags | {
            "mlflow.parentRunId": self.parent_id,
            "kind": "baseline" if proposal.is_baseline else "trial",
            "trial": str(proposal.number),
            "method": proposal.method,
            "state": record.state,
            "node": record.node or "",
        }
        run_id: str = self._client.create_run(
            self._experiment,
            start_time=_milliseconds(record.started),
            tags=tags,
            run_name=f"{proposal.number:03} {proposal.method}",
        ).info.run_id
        params = (
            proposal.draws | proposal.params | {"method": proposal.method, "seed": proposal.seed}
        )
        self._client.log_batch(run_id, metrics=_trial_metrics(record), params=_params(params))
        self._client.log_artifacts(run_id, str(journal.artifacts(record)))
        status = "FAILED" if record.state == "failed" else "FINISHED"
        self._client.set_terminated(run_id, status, _milliseconds(record.ended))
        return run_id


def _trial_metrics(record: TrialRecord) -> list[Metric]:
    """The best step's figures under their plain names, and every step's under `curve/`."""
    if not record.history:
        return []
    curves = [
        metric
        for step, metrics in enumerate(record.history, start=1)
        for metric in _metrics({f"curve/{k}": v for k, v in metrics.items()}, record.ended, step)
    ]
    return _metrics(record.metrics | {"best_step": record.best_step + 1}, record.ended) + curves


def _metrics(values: Mapping[str, float], when: float, step: int = 0) -> list[Metric]:
    return [Metric(key, value, _milliseconds(when), step) for key, value in values.items()]


def _params(values: Mapping[str, Any]) -> list[Param]:
    return [Param(key, str(value)) for key, value in values.items()]


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
