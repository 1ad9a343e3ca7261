"""A search as MLflow runs: one parent, and a child for each trial."""

import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Final

from mlflow.entities import Metric, Param, Run

from oos_search.settings import Settings
from oos_search.tracking.store import FORMAT_TAG, Store
from oos_search.trials.journal import Journal
from oos_search.trials.trial import TrialRecord
from oos_search.workspace import SearchFolder

PAGE: Final = 5000


class Runs:
    """Copies a search's journal to MLflow.

    At the start, and after any failure, it asks the store which runs it has. So neither a crash
    nor an outage can lose a run or log one twice.
    """

    def __init__(self, store: Store, folder: SearchFolder, settings: Settings) -> None:
        self._client, self._folder, self._settings = store.client, folder, settings
        self._experiment = store.experiment_id(settings.model_name)
        self._journal = Journal(folder.trials)
        self._tags = FORMAT_TAG | {"search": folder.id}
        self._ended: dict[int, str] = {}
        self._half_logged: dict[int, str] | None = None

    @cached_property
    def parent_id(self) -> str:
        # Users choose ids, so two workspaces may send the same one to a server.
        key = self._folder.key
        found = self._find(f"tags.search_key = '{key}'")
        tags = self._tags | {"kind": self._settings.kind, "search_key": key}
        run = found[0] if found else self._create(self._folder.id, tags)
        # The addresses may hold passwords.
        left_out = {"tracking_uri", "cluster", "workspace"}
        params = self._settings.model_dump(mode="json", exclude=left_out, exclude_none=True)
        if not run.data.params:
            self._client.log_batch(run.info.run_id, params=_params(params))
        self._client.update_run(run.info.run_id, status="RUNNING")
        return str(run.info.run_id)

    def run_id(self, trial: int) -> str:
        return self._ended[trial]

    def catch_up(self) -> None:
        self._journal.refresh()
        if all(record.proposal.number in self._ended for record in self._journal.records):
            return
        half_logged = self._ask_store() if self._half_logged is None else self._half_logged
        self._half_logged = None  # Unknown, should anything below fail.
        for record in self._journal.records:
            if (number := record.proposal.number) not in self._ended:
                self._ended[number] = self._log_trial(record, half_logged.get(number))
        self._half_logged = half_logged

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        self._client.log_batch(self.parent_id, metrics=_metrics(metrics, time.time()))

    def end(self, status: str) -> None:
        """A search that ends before its first trial leaves no run."""
        self.catch_up()
        if self._ended:
            if self._folder.artifacts.is_dir():
                self._client.log_artifacts(self.parent_id, str(self._folder.artifacts))
            self._client.set_terminated(self.parent_id, status)

    def _ask_store(self) -> dict[int, str]:
        half_logged: dict[int, str] = {}
        for run in self._find(f"tags.mlflow.parentRunId = '{self.parent_id}'"):
            runs = half_logged if run.info.status == "RUNNING" else self._ended
            runs[int(run.data.tags["trial"])] = run.info.run_id
        return half_logged

    def _find(self, condition: str) -> list[Run]:
        runs: list[Run] = []
        token = None
        while True:
            page = self._client.search_runs(
                [self._experiment], condition, max_results=PAGE, page_token=token
            )
            runs += page
            if not (token := page.token):
                return runs

    def _create(self, name: str, tags: dict[str, str], start_time: int | None = None) -> Run:
        return self._client.create_run(self._experiment, start_time, tags, name)

    def _log_trial(self, record: TrialRecord, run_id: str | None) -> str:
        proposal = record.proposal
        tags = self._tags | {
            "mlflow.parentRunId": self.parent_id,
            "kind": "baseline" if proposal.is_baseline else "trial",
            "trial": str(proposal.number),
            "method": proposal.method,
            "state": record.state,
            "node": record.node or "",
        }
        name = f"{proposal.number:03} {proposal.method}"
        run_id = run_id or self._create(name, tags, _milliseconds(record.started)).info.run_id
        params = (
            proposal.draws | proposal.params | {"method": proposal.method, "seed": proposal.seed}
        )
        self._client.log_batch(run_id, metrics=_trial_metrics(record), params=_params(params))
        self._client.log_artifacts(run_id, str(self._journal.artifacts(record)))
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
