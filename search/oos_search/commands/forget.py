"""`oos-search forget`: takes some texts out of a model, its versions and its workspace.

Every step finds its work afresh, so a run that was killed can be repeated.
"""

import csv
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Final

from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from oos_search.data.queues import QUEUE, ReviewedTraffic, with_messages
from oos_search.data.traces import Traces
from oos_search.registry.forgotten import remember_as_forgotten
from oos_search.registry.promotion import Promotion
from oos_search.registry.references import CHAMPION
from oos_search.registry.version_page import log_version_page
from oos_search.registry.versions import Registry, Version
from oos_search.results import Forgotten
from oos_search.settings.request import read_request
from oos_search.tracking.store import Store
from oos_search.workspace import records
from oos_search.workspace.locking import is_locked
from oos_trainers.calibration.goal import Goal
from oos_trainers.core.files import write_atomically
from oos_trainers.core.rows import texts_of
from oos_trainers.core.text import twin_digests
from oos_trainers.errors import InputError
from oos_trainers.model.model import with_cache
from oos_trainers.model.storage import load_fitted
from oos_trainers.model_selection.gate import Verdict
from oos_trainers.model_selection.refitting import without_rows
from oos_trainers.model_selection.splits import without_keys

REMOVING: Final = "oos.removing"
"""The tag of a version whose files are being removed, and may no longer show what it held."""
OUT_OF_REACH: Final = (
    "exports, and copies of the model on other machines",
    "your own data files, queues and traffic logs",
    "backups, and the logs of any cluster job",
)


@dataclass(frozen=True)
class _Step:
    what: str
    do: Callable[[], object]


class Forgetting:
    def __init__(self, store: Store, reference: str, texts: Sequence[str]) -> None:
        self._store, self._client, self._space = store, store.client, store.workspace
        self._registry, self._texts, self._traces = Registry(store), texts, Traces(texts)
        self._name = self._registry.find(reference, "latest").name
        self._champion = self._registry.look_up(self._name, CHAMPION)
        self._held = {version: self._held_by(version) for version in self._registry.versions()}
        self._found = [t for v, held in self._held.items() if v.name == self._name for t in held]
        self._steps = [*self._versions(), *self._searches(), *self._files(), *self._runs()]

    def plan(self) -> Forgotten:
        others = (
            f"version {v.number} of {v.name}"
            for v, held in self._held.items()
            if held and v.name != self._name
        )
        return Forgotten(
            rows=len(set(self._found)),
            steps=[step.what for step in self._steps],
            unreached=[*others, *OUT_OF_REACH],
        )

    def carry_out(self) -> Forgotten:
        result = self.plan()
        remember_as_forgotten(self._store, self._name, [*self._texts, *self._found])
        for step in self._steps:
            try:
                step.do()
            except InputError as error:
                result.failures.append(f"Could not {step.what}. {error}")
        self._redact_store()
        champion = self._registry.look_up(self._name, CHAMPION)
        result.unreached[:0] = map(str, self._files_left())
        return result.model_copy(update={"done": True, "champion": champion and champion.number})

    def _held_by(self, version: Version) -> list[str]:
        if REMOVING in self._client.get_model_version(version.name, str(version.number)).tags:
            return list(self._texts)
        splits, fitted = (
            self._registry.record(version).splits,
            load_fitted(self._registry.folder(version)),
        )
        stored = fitted.stored_rows.texts if fitted.stored_rows else []
        learnt = [
            t
            for t, is_known in zip(self._texts, fitted.has_learnt(self._texts), strict=True)
            if is_known
        ]
        return learnt + self._traces.among(
            texts_of([*splits.rows, *(splits.superseded or ())]) + stored
        )

    def _versions(self) -> Iterator[_Step]:
        holding = [v for v, held in self._held.items() if held and v.name == self._name]
        if (champion := self._champion) and champion in holding:
            what = f"fit the champion, version {champion.number}, again as a new version"
            yield _Step(what, partial(self._refit, champion))
        for version in holding:
            yield _Step(f"delete version {version.number}", partial(self._delete, version))

    def _refit(self, old: Version) -> None:
        model, record = self._registry.model(old), self._registry.record(old)
        keys = set(twin_digests([*self._texts, *self._found]).tolist())
        splits = without_keys(with_messages(record.splits, self._space), keys)
        goal = Goal.of(model.fitted, record.objective)
        fitted = without_rows(with_cache(model, self._space.embeddings), keys, splits, goal)
        record = replace(record, splits=replace(splits, traffic=[], warnings=[]))
        new = self._registry.derive(
            old, replace(model, fitted=fitted), record, "forget", {"rows": len(set(self._found))}
        )
        Promotion(self._store).apply_verdict(
            new, Verdict(True, f"version {old.number} held a text to forget")
        )
        log_version_page(self._store, new)

    def _delete(self, version: Version) -> None:
        if self._registry.look_up(version.name, CHAMPION) == version:
            raise InputError(
                "It is the champion. Launch again, promote that version, and repeat this."
            )
        self._client.set_model_version_tag(version.name, str(version.number), REMOVING, "true")
        shutil.rmtree(self._space.models / version.run_id, ignore_errors=True)
        run = self._client.get_run(version.run_id)
        for file in self._client.list_artifacts(version.run_id):
            if file.is_dir or file.path.endswith(("rows.json", ".html")):
                self._delete_artifact(run, file.path)
        self._redact_version(str(version.number))  # MLflow keeps a deleted version's tags.
        self._client.delete_model_version(version.name, str(version.number))

    def _searches(self) -> Iterator[_Step]:
        for folder in self._space.all():
            files = folder.splits, folder.result, folder.outcome, folder.log, folder.cluster_log
            if read_request(folder).model_name == self._name and any(
                map(self._traces.are_in_file, files)
            ):
                if is_locked(folder):
                    raise InputError(f"Search {folder.id} holds the text, and is running. Stop it.")
                yield _Step(f"delete search {folder.id}", folder.remove)
        for leftover in self._space.leftovers:
            yield _Step(
                f"delete {leftover}, which a killed command left", partial(shutil.rmtree, leftover)
            )

    def _files(self) -> Iterator[_Step]:
        space = self._space
        rewritten = {
            self._without_messages: space.traffic.glob("*/messages.json"),
            self._without_rows: [
                *space.reviews.glob(f"*/{QUEUE}"),
                *space.traffic.glob("*/*.csv"),
                *space.teacher(self._name).glob("*.csv"),
            ],
            self._without_lines: [space.log],
        }
        for rewrite, paths in rewritten.items():
            for path in filter(self._traces.are_in_file, paths):
                yield _Step(f"rewrite {path}", partial(rewrite, path))
        whole = [
            *space.reviews.glob("*/*.html"),
            *space.root.glob("reports/*"),
            *space.database_copies,
        ]
        for path in filter(self._traces.are_in_file, whole):
            yield _Step(f"delete {path}", path.unlink)
        # The cache knows a text's parts only by their hashes, and the new fit may add to it.
        if self._found or space.embeddings.exists():
            yield _Step("empty the embedding cache", partial(shutil.rmtree, space.embeddings, True))

    def _without_messages(self, path: Path) -> None:
        kept = records.read(path, ReviewedTraffic)
        gone = set(self._traces.among(kept.messages))
        records.write(
            path, replace(kept, messages=[m for m in kept.messages if m not in gone]), private=True
        )

    def _without_rows(self, path: Path) -> None:
        """A person may have saved the queue in any dialect, so its other rows keep their bytes."""
        lines = path.read_bytes().decode("utf-8", "surrogateescape").splitlines(keepends=True)
        reader, kept, start = csv.reader(lines), [], 0
        for _ in reader:
            row, start = "".join(lines[start : reader.line_num]), reader.line_num
            kept += [] if self._traces.are_in(row) else [row]
        write_atomically(path, "".join(kept).encode("utf-8", "surrogateescape"), private=True)

    def _without_lines(self, path: Path) -> None:
        lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
        path.write_text("".join(line for line in lines if not self._traces.are_in(line)), "utf-8")

    def _own_runs(self) -> list[Run]:
        """Those of searches, reviews and versions. A trial's run holds no text."""
        if not (experiment := self._client.get_experiment_by_name(self._name)):
            return []
        condition = "tags.kind != 'trial' AND tags.kind != 'baseline'"
        return list(
            self._client.search_runs([experiment.experiment_id], condition, ViewType.ALL, 50_000)
        )

    def _runs(self) -> Iterator[_Step]:
        for run in self._own_runs():
            for file in self._client.list_artifacts(run_id := run.info.run_id):
                if file.is_dir or not file.path.endswith((".json", ".html", QUEUE)):
                    continue
                with tempfile.TemporaryDirectory() as scratch:
                    copy = Path(self._client.download_artifacts(run_id, file.path, scratch))
                    if self._traces.are_in_file(copy) and not self._is_record(run_id, file.path):
                        yield _Step(
                            f"delete {file.path} of run {run_id}",
                            partial(self._delete_artifact, run, file.path),
                        )

    def _is_record(self, run_id: str, path: str) -> bool:
        """A version's record goes with its version, or stays with it."""
        return path.endswith("rows.json") and any(v.run_id == run_id for v in self._held)

    def _delete_artifact(self, run: Run, path: str) -> None:
        with suppress(FileNotFoundError):
            get_artifact_repository(
                run.info.artifact_uri, tracking_uri=self._store.uri
            ).delete_artifacts(path)

    def _redact_store(self) -> None:
        """A verdict quotes the row that must pass and failed, and descriptions quote verdicts."""
        client, name, redact = self._client, self._name, self._redact
        for run in self._own_runs():
            with suppress(MlflowException):  # A deleted run takes no tags.
                redact(run.data.tags, partial(client.set_tag, run.info.run_id))
        for number in (str(v.number) for v in self._registry.versions() if v.name == name):
            self._redact_version(number)
        model = client.get_registered_model(name)
        redact(model.tags, partial(client.set_registered_model_tag, name))
        if experiment := client.get_experiment_by_name(name):
            redact(experiment.tags, partial(client.set_experiment_tag, experiment.experiment_id))
        if self._store.uri == self._space.database_uri:  # SQLite keeps old values in free pages.
            with closing(sqlite3.connect(self._space.database, timeout=60)) as database:
                database.execute("VACUUM")

    def _redact_version(self, number: str) -> None:
        version = self._client.get_model_version(self._name, number)
        self._redact(version.tags, partial(self._client.set_model_version_tag, self._name, number))
        if self._traces.are_in(version.description or ""):
            self._client.update_model_version(self._name, number, "(forgotten)")

    def _redact(self, tags: dict[str, str], write: Callable[[str, str], object]) -> None:
        for key, value in tags.items():
            if self._traces.are_in(value):
                # An older record of a move of the champion is JSON, which ends in the verdict.
                move, found, _ = value.partition(', "reason": ')
                write(key, move + "}" if found else "(forgotten)")

    def _files_left(self) -> Iterator[Path]:
        """Such as other models' searches, and what the user put in the workspace."""
        quoting = (".json", ".jsonl", ".csv", ".txt", ".html", ".log", ".db")
        files = (path for path in self._space.root.rglob("*") if path.suffix in quoting)
        return filter(self._traces.are_in_file, (f for f in files if "embedder-" not in str(f)))
