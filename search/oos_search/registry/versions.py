"""Registered models. A workspace keeps a copy of each one that it made or used."""

import os
import shutil
import socket
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Final, Self

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from oos_search.registry.packaging import SAVED_MODEL, package
from oos_search.registry.references import CHAMPION, REFERENCE
from oos_search.tracking.links import DESCRIPTION, escaped, run_page
from oos_search.tracking.store import FORMAT_TAG, Store
from oos_search.tracking.trial_run import params
from oos_search.workspace import records
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.rows import Example, with_origin
from oos_trainers.errors import InputError
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.model import Model
from oos_trainers.model.storage import load, save
from oos_trainers.model_selection.splits import Splits

OUTCOME: Final = "oos.outcome"
"""The version tag that holds the outcome of the promotion gate."""
PENDING: Final = "pending"
OWNER: Final = "oos.owner"
"""The version tag that names the host and the process that registered it."""
RECORD: Final = "validation_rows.json"


@dataclass(frozen=True)
class VersionRecord:
    """What a version was made from."""

    objective: Objective
    splits: Splits
    """It lacks the rows of a test file, and the messages of traffic."""
    arguments: list[str] = field(default_factory=list)
    """The arguments of `launch` that search the same files in the same way."""
    queues: list[str] = field(default_factory=list)
    """What its search was given as `--reviewed`."""

    def with_sample(self, sample: Sequence[Example]) -> Self:
        """A random sample of traffic replaces its calibration rows."""
        rows = [row for row in self.splits.rows if not row.origin.may(Use.CALIBRATE)]
        rows += with_origin(Origin.SAMPLE, sample)
        return replace(self, splits=replace(self.splits, rows=rows))


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    run_id: str


class Registry:
    def __init__(self, store: Store) -> None:
        self._client, self._copies = store.client, store.workspace.models
        self._store = store

    def register(self, saved: Path, record: VersionRecord, name: str, run_id: str) -> Version:
        """Log a saved model as the next version of `name`, unless the run already has one."""
        if registered := self._client.search_model_versions(f"run_id = '{run_id}'"):
            return _version(registered[0])
        with tempfile.TemporaryDirectory() as scratch:
            package(saved, Path(scratch, "model"))
            records.write(Path(scratch, RECORD), record)
            self._client.log_artifacts(run_id, scratch)
        self._keep_copy(saved, run_id)
        if record.splits.has_users_texts:
            for folder in (self._copies / run_id, self._store.workspace.artifacts / run_id):
                if folder.is_dir():  # A server keeps its artifacts elsewhere.
                    folder.chmod(0o700)
        try:
            self._client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self._client.get_run(run_id).info.artifact_uri}/model"
        tags = FORMAT_TAG | {OUTCOME: PENDING, OWNER: f"{socket.gethostname()}:{os.getpid()}"}
        return _version(self._client.create_model_version(name, source, run_id, tags))

    def derive(
        self,
        old: Version,
        model: Model,
        record: VersionRecord,
        how: str,
        settings: Mapping[str, object],
    ) -> Version:
        """Register a model that was made from another, on a run of its own."""
        tags = FORMAT_TAG | {"kind": how, "from_version": str(old.number)}
        run = self._client.create_run(self._store.experiment_id(old.name), tags=tags, run_name=how)
        with tempfile.TemporaryDirectory() as scratch:
            save(model, saved := Path(scratch, "model"))
            version = self.register(saved, record, old.name, run.info.run_id)
        self._client.log_batch(
            version.run_id, params=params({"from_version": old.number, **settings})
        )
        shown = ", ".join(f"{name} {value}" for name, value in settings.items())
        origin = f"[version {old.number}]({run_page(run.info.experiment_id, old.run_id)})"
        description = f"Made from {origin} by {how}: {escaped(shown)}."
        self._client.set_tag(version.run_id, DESCRIPTION, description)
        self._client.update_model_version(version.name, str(version.number), description)
        self._client.set_terminated(version.run_id)
        return version

    def find(self, reference: str, alias: str = CHAMPION) -> Version:
        """Resolve `models:/NAME@ALIAS`, `models:/NAME/NUMBER`, or a bare name with `alias`."""
        parts = REFERENCE.fullmatch(reference)
        if parts and (found := self.look_up(parts["name"], parts["which"] or alias)):
            return found
        if parts and self.look_up(parts["name"], "latest"):
            raise InputError(
                f"{parts['name']} has no version {parts['which'] or alias!r}. "
                f"Name one as models:/{parts['name']}/N; `oos-search ui` lists them."
            )
        names = [model.name for model in self._client.search_registered_models(max_results=20)]
        known = f"Registered here: {', '.join(names)}" if names else "Nothing is registered here"
        raise InputError(f"There is no model {reference!r}. {known}; check --workspace.")

    def look_up(self, name: str, which: str) -> Version | None:
        """`which` is a version's number, an alias, or `latest`."""
        try:
            if which.isdecimal():
                return _version(self._client.get_model_version(name, which))
            return _version(self._client.get_model_version_by_alias(name, which))
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                return None
            raise

    def versions(self) -> list[Version]:
        """Of every name."""
        return list(map(_version, self._client.search_model_versions()))

    def model(self, version: Version) -> Model:
        return load(self.folder(version))

    def folder(self, version: Version) -> Path:
        """The version as a folder that `oos_trainers.load` opens."""
        if not (self._copies / version.run_id).is_dir():
            with tempfile.TemporaryDirectory() as scratch:
                path = self._client.download_artifacts(
                    version.run_id, f"model/{SAVED_MODEL}", scratch
                )
                self._keep_copy(Path(path), version.run_id)
        return self._copies / version.run_id

    def record(self, version: Version) -> VersionRecord:
        with tempfile.TemporaryDirectory() as scratch:
            path = self._client.download_artifacts(version.run_id, RECORD, scratch)
            record = records.read(Path(path), VersionRecord)
        # Format 1 did not mark a sample. Only `calibrate` adds such rows to a version.
        aside = [row for row in record.splits.rows if row.origin is Origin.SET_ASIDE]
        origin = self._origin(version) if aside and record.splits.superseded is None else None
        if origin and not set(aside) <= set(self.record(origin).splits.rows):
            return record.with_sample(aside)
        return record

    def launch_arguments(self, version: Version) -> list[str]:
        """If they were not stored, the parameters of its search's run still name the files."""
        if arguments := self.record(version).arguments:
            return arguments
        if origin := self._origin(version):
            return self.launch_arguments(origin)
        run = self._client.get_run(version.run_id).data
        files = (
            (f"--{side}", run.params[side]) for side in ("validation", "test") if side in run.params
        )
        return [run.params.get("data", "DATA"), *chain.from_iterable(files)]

    def is_later(self, version: Version, other: Version) -> bool:
        """Whether its run began after the other's, which then cannot have taken its rows over."""
        runs = (self._client.get_run(each.run_id) for each in (version, other))
        own, others = (run.info.start_time for run in runs)
        return bool(own > others)

    def _origin(self, version: Version) -> Version | None:
        """The version that `calibrate` or `add-class` made this one from."""
        number = self._client.get_run(version.run_id).data.tags.get("from_version")
        return self.look_up(version.name, number) if number else None

    def _keep_copy(self, saved: Path, run_id: str) -> None:
        self._copies.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self._copies) as scratch:
            draft = shutil.copytree(saved, Path(scratch, "draft"))
            with self._store.lock:
                if not (self._copies / run_id).is_dir():  # Another process may be reading it.
                    draft.rename(self._copies / run_id)


def _version(entity: ModelVersion) -> Version:
    return Version(entity.name, int(entity.version), str(entity.run_id))
