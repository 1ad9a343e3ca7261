"""Registered models. A workspace keeps a copy of each one that it made or used."""

import re
import secrets
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from oos_search import stored
from oos_search.calibration import Calibration
from oos_search.tracking.packaging import SAVED_MODEL, package
from oos_search.tracking.store import FORMAT_TAG, Store
from oos_trainers.errors import InputError

CHAMPION: Final = "champion"
CALIBRATION: Final = "validation_rows.json"
_REFERENCE: Final = re.compile(r"(?:models:/)?(?P<name>[^@/]+)(?:@(?P<alias>.+)|/(?P<number>\w+))?")


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    run_id: str


class Registry:
    def __init__(self, store: Store) -> None:
        self._client, self._copies = store.client, store.workspace.models
        self.lock = store.lock

    def register(self, saved: Path, calibration: Calibration, name: str, run_id: str) -> Version:
        """Log a saved model on the run, as the next version of `name`, unless that is done."""
        if registered := self._client.search_model_versions(f"run_id = '{run_id}'"):
            return _version(registered[0])
        with tempfile.TemporaryDirectory() as scratch:
            package(saved, Path(scratch, "model"))
            stored.write(Path(scratch, CALIBRATION), calibration)
            self._client.log_artifacts(run_id, scratch)
        self._keep_copy(saved, run_id)
        try:
            self._client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self._client.get_run(run_id).info.artifact_uri}/model"
        return _version(self._client.create_model_version(name, source, run_id, tags=FORMAT_TAG))

    def find(self, reference: str) -> Version:
        """A name, which means its champion, or `models:/NAME@ALIAS`, or `models:/NAME/NUMBER`."""
        parts = _REFERENCE.fullmatch(reference)
        if parts and (version := self._look_up(**parts.groupdict())):
            return version
        names = [model.name for model in self._client.search_registered_models(max_results=20)]
        known = f"Registered here: {', '.join(names)}" if names else "Nothing is registered here"
        raise InputError(f"There is no model {reference!r}. {known}; check --workspace.")

    def champion(self, name: str) -> Version | None:
        return self._look_up(name, alias=CHAMPION)

    def crown(self, version: Version) -> None:
        self._client.set_registered_model_alias(version.name, CHAMPION, str(version.number))

    def folder(self, version: Version) -> Path:
        """The version as a folder that `oos_trainers.load` opens."""
        if not (self._copies / version.run_id).is_dir():
            with tempfile.TemporaryDirectory() as scratch:
                path = self._client.download_artifacts(
                    version.run_id, f"model/{SAVED_MODEL}", scratch
                )
                self._keep_copy(Path(path), version.run_id)
        return self._copies / version.run_id

    def calibration(self, version: Version) -> Calibration:
        with tempfile.TemporaryDirectory() as scratch:
            path = self._client.download_artifacts(version.run_id, CALIBRATION, scratch)
            return stored.read(Path(path), Calibration)

    def _keep_copy(self, saved: Path, run_id: str) -> None:
        draft = shutil.copytree(saved, self._copies / f".{secrets.token_hex(4)}.draft")
        with self.lock:
            shutil.rmtree(self._copies / run_id, ignore_errors=True)
            draft.rename(self._copies / run_id)

    def _look_up(
        self, name: str, alias: str | None = None, number: str | None = None
    ) -> Version | None:
        try:
            if number is None or number == "latest":
                alias = number or alias or CHAMPION
                return _version(self._client.get_model_version_by_alias(name, alias))
            return _version(self._client.get_model_version(name, number))
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                return None
            raise


def _version(entity: ModelVersion) -> Version:
    return Version(entity.name, int(entity.version), str(entity.run_id))
