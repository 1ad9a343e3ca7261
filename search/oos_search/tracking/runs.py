"""A search as MLflow runs: one parent, and a child for each trial."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Final

from mlflow.entities import Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from oos_search.data.source import Source
from oos_search.results import RankedTrial
from oos_search.settings.base import Settings
from oos_search.tracking.datasets import datasets
from oos_search.tracking.links import DESCRIPTION, LATEST_SEARCH, escaped, is_own_header
from oos_search.tracking.store import FORMAT_TAG, Store
from oos_search.tracking.trial_run import (
    metrics,
    milliseconds,
    params,
    trial_metrics,
    trial_name,
    trial_params,
    trial_tags,
)
from oos_search.tuning.artifacts import add_encoding_picture
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import TrialRecord
from oos_search.workspace.layout import SearchFolder
from oos_trainers.methods.names import encoding_kind
from oos_trainers.model_selection.splits import Splits

PAGE: Final = 5000


class Runs:
    """Copies a search's journal to MLflow.

    At the start, and after any failure, it asks the store which runs it has. So neither a crash
    nor an outage can lose a run or log one twice.
    """

    def __init__(
        self,
        store: Store,
        folder: SearchFolder,
        settings: Settings,
        trial_settings: Collection[str] = (),
    ) -> None:
        """`trial_settings` names the parameters that every trial's run must have."""
        self._trial_settings, self._uri = trial_settings, store.uri
        self._client, self._folder, self._settings = store.client, folder, settings
        self.experiment_id = store.experiment_id(settings.model_name)
        self._journal = Journal(folder.trials)
        self._tags = FORMAT_TAG | {"search": folder.id}
        self._logged: dict[int, str] = {}
        """Run ids, by trial number."""
        self._in_store: dict[int, Run] | None = None

    @cached_property
    def parent_id(self) -> str:
        tags = self._tags | {"kind": self._settings.kind, "search_key": self._folder.key}
        run = self._earlier_parent() or self._create(self._folder.id, tags)
        # The addresses may hold passwords.
        left_out = {"tracking_uri", "cluster", "workspace", "teacher_url"}
        values = self._settings.model_dump(mode="json", exclude=left_out, exclude_none=True)
        values |= {f: str(Source(values[f])) for f in ("data", "validation", "test") if f in values}
        for name in {"reviewed", "must_pass", "written", "taught"}.intersection(values):
            values[name] = [str(Source(file)) for file in values[name]]
        if not run.data.params:
            self._client.log_batch(run.info.run_id, params=params(values))
        self._client.update_run(run.info.run_id, status="RUNNING")
        return str(run.info.run_id)

    def run_id(self, trial: int) -> str:
        return self._logged[trial]

    def sync(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        self._journal.refresh()
        waiting = [r for r in self._journal.records if r.proposal.number not in self._logged]
        if not waiting:
            return
        in_store = self._ask_store() if self._in_store is None else self._in_store
        self._in_store = None  # If anything below fails, the next call asks the store again.
        for record in takewhile(lambda _: not should_stop(), waiting):
            number = record.proposal.number
            self._logged[number] = self._sync_trial(record, in_store.get(number))
        self._in_store = in_store

    def log_result(self, path: Path) -> None:
        self._client.log_artifact(self.parent_id, str(path))

    def fetch_result(self) -> bool:
        """Download the result if the store has the search as finished, and return whether it did.

        This covers a job that finished without its result being copied to the submitter.
        """
        parent = self._earlier_parent()
        if parent is None or parent.info.status != "FINISHED":
            return False
        name, into = self._folder.result.name, str(self._folder.path)
        self._client.download_artifacts(parent.info.run_id, name, into)
        return True

    def log_datasets(self, splits: Splits) -> None:
        self._client.log_inputs(self.parent_id, datasets(splits, self._settings))

    def log_winner(
        self, trial: RankedTrial, ensemble: Sequence[RankedTrial], values: Mapping[str, float]
    ) -> None:
        self._client.log_batch(self.parent_id, metrics=metrics(values, time.time()))
        self._client.set_tag(self.parent_id, "method", trial.method)
        self._client.set_tag(self.parent_id, "encoding", encoding_kind(trial.method, trial.params))
        self._client.set_tag(self.run_id(trial.trial), "winner", "true")
        for member in ensemble:
            self._client.set_tag(self.run_id(member.trial), "in_ensemble", "true")
        roles = {member.trial: "member" for member in ensemble} | {trial.trial: "winner"}
        for record in self._journal.records:
            if role := roles.get(number := record.proposal.number):
                self._client.update_run(self.run_id(number), name=trial_name(record, role))

    def describe(self, description: str) -> None:
        self._client.set_tag(self.parent_id, DESCRIPTION, description)
        # A description that a person wrote is left alone.
        tags = self._client.get_experiment(self.experiment_id).tags
        if is_own_header(tags.get(DESCRIPTION, "")):
            latest = f"{LATEST_SEARCH} {escaped(self._folder.id)}. {description}"
            self._client.set_experiment_tag(self.experiment_id, DESCRIPTION, latest)

    def end(self, status: str) -> None:
        """End the parent run. A search that ends before its first trial leaves no run."""
        self.sync()
        if self._logged:
            if self._folder.artifacts.is_dir():
                self._client.log_artifacts(self.parent_id, str(self._folder.artifacts))
            self._client.set_terminated(self.parent_id, status)

    def _earlier_parent(self) -> Run | None:
        # Search by key, because users choose ids and two workspaces may send a server the same id.
        return next(iter(self._find(f"tags.search_key = '{self._folder.key}'")), None)

    def _ask_store(self) -> dict[int, Run]:
        children = self._find(f"tags.mlflow.parentRunId = '{self.parent_id}'")
        return {int(run.data.tags["trial"]): run for run in children}

    def _sync_trial(self, record: TrialRecord, run: Run | None) -> str:
        """Log the trial unless it is logged already. `run` is the store's run with its number."""
        if run and run.info.start_time != milliseconds(record.started):
            # The run is from an earlier attempt, whose record was lost with a cluster's head node.
            self._client.delete_run(run.info.run_id)
            run = None
        if run and run.info.status != "RUNNING":
            return str(run.info.run_id)
        return self._log_trial(record, run)

    def _find(self, condition: str) -> list[Run]:
        runs: list[Run] = []
        token = None
        while True:
            page = self._client.search_runs(
                [self.experiment_id], condition, max_results=PAGE, page_token=token
            )
            runs += page
            if not (token := page.token):
                return runs

    def _create(self, name: str, tags: dict[str, str], start_time: int | None = None) -> Run:
        return self._client.create_run(self.experiment_id, start_time, tags, name)

    def _log_trial(self, record: TrialRecord, run: Run | None) -> str:
        tags = self._tags | trial_tags(record) | {"mlflow.parentRunId": self.parent_id}
        info = (run or self._create(trial_name(record), tags, milliseconds(record.started))).info
        values = trial_params(record, self._trial_settings)
        self._client.log_batch(info.run_id, metrics=trial_metrics(record), params=values)
        add_encoding_picture(self._journal.artifacts(record))
        # The client's own `log_artifacts` would first fetch the whole run again.
        repository = get_artifact_repository(info.artifact_uri, tracking_uri=self._uri)
        repository.log_artifacts(str(self._journal.artifacts(record)))
        status = "FAILED" if record.state == "failed" else "FINISHED"
        self._client.set_terminated(info.run_id, status, milliseconds(record.ended))
        return str(info.run_id)
