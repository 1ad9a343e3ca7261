"""The aliases `champion` and `challenger`, and the record of how they moved."""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Final, Literal

import psutil

from oos_search.process.progress import Progress
from oos_search.registry.references import CHALLENGER, CHAMPION
from oos_search.registry.versions import (
    OUTCOME,
    OWNER,
    PENDING,
    Registry,
    Version,
)
from oos_search.results import Standing
from oos_search.tracking.links import DESCRIPTION, with_champion, with_outcome
from oos_search.tracking.store import FORMAT, HIDDEN, Store
from oos_trainers.model_selection.gate import Verdict

HISTORY: Final = "oos.history."
"""Each move of `champion` is a tag of the registered model, with this before its time."""
REASON: Final = "oos.reason"
ABANDONED_SECONDS: Final = 600
"""A version that is still pending after this long belongs to a search that was killed."""


class Aliases:
    def __init__(self, store: Store) -> None:
        self._client, self._lock, self._registry = store.client, store.lock, Registry(store)

    @contextmanager
    def locked_champion(self, version: Version) -> Iterator[Version | None]:
        """Yield the champion, and keep other searches from replacing it until the block ends.

        MLflow has no locks, and searches that share a server may share no disk. But it numbers
        versions uniquely, so each version waits until all earlier ones have a verdict.
        """
        try:
            if earlier := self._pending_before(version):
                Progress().warn(f"Waiting up to ten minutes for version {earlier} to be judged.")
            while self._pending_before(version):
                time.sleep(1)
            with self._lock:
                yield self._registry.look_up(version.name, CHAMPION)
        except BaseException:  # Later versions must not wait for a verdict that will not come.
            entry = version.name, str(version.number)
            if self._client.get_model_version(*entry).tags.get(OUTCOME) == PENDING:
                self._client.set_model_version_tag(*entry, OUTCOME, "interrupted")
            raise

    def record(self, version: Version, verdict: Verdict) -> None:
        name, number = version.name, str(version.number)
        if not verdict.promoted:
            self._client.set_registered_model_alias(name, CHALLENGER, number)
        elif self._registry.look_up(name, CHAMPION) != version:
            self.set_champion(version, "promote")
        self.tag_outcome(
            version, "promoted" if verdict.promoted else "not promoted", verdict.reason
        )
        if verdict.promoted:  # Last, because a repeated `promote NAME` looks for the challenger.
            self.drop_challenger(version)

    def tag_outcome(self, version: Version, outcome: str, reason: str) -> None:
        for key, value in ((REASON, reason), (OUTCOME, outcome)):
            self._client.set_model_version_tag(version.name, str(version.number), key, value)
        said = partial(with_outcome, version=version.number, outcome=outcome, reason=reason)
        described = self._client.get_model_version(version.name, str(version.number)).description
        self._client.update_model_version(version.name, str(version.number), said(described or ""))
        of_run = self._client.get_run(version.run_id).data.tags.get(DESCRIPTION, "")
        self._client.set_tag(version.run_id, DESCRIPTION, said(of_run))

    def show_champion(self, champion: Version | None) -> None:
        """Name it in the headers of its model and its experiment, unless a person wrote those."""
        if not (champion and (experiment := self._client.get_experiment_by_name(champion.name))):
            return
        if header := with_champion(experiment.tags.get(DESCRIPTION, ""), champion.number):
            self._client.set_experiment_tag(experiment.experiment_id, DESCRIPTION, header)
        described = self._client.get_registered_model(champion.name).description
        if header := with_champion(described or "", champion.number):
            self._client.update_registered_model(champion.name, header)

    def standing(self, version: Version) -> Standing:
        tags = self._client.get_model_version(version.name, str(version.number)).tags
        champion, reason = self._registry.look_up(version.name, CHAMPION), tags.get(REASON, "")
        if tags.get(OUTCOME) == "rolled back":
            reason = f"it was rolled back, and {reason}"
        elif champion and champion != version and tags.get(OUTCOME) == "promoted":
            reason = f"version {champion.number} has replaced it"
        return Standing(version.name, version.number, champion.number if champion else None, reason)

    def set_champion(self, version: Version, action: Literal["promote", "rollback"]) -> None:
        """The move is recorded first, so an outage can leave a record too many, never too few."""
        name, before = version.name, self._registry.look_up(version.name, CHAMPION)
        move = {
            "format": FORMAT,
            "action": action,
            "from": before and before.number,
            "to": version.number,
        }
        key = f"{HIDDEN}{HISTORY}{time.time_ns()}"
        self._client.set_registered_model_tag(name, key, json.dumps(move))
        self.show_champion(version)
        self._client.set_registered_model_alias(name, CHAMPION, str(version.number))

    def drop_challenger(self, version: Version) -> None:
        if self._registry.look_up(version.name, CHALLENGER) == version:
            self._client.delete_registered_model_alias(version.name, CHALLENGER)

    def earlier_champions(self, champion: Version) -> list[int]:
        """The versions that rollbacks would restore. The next rollback restores the last one."""
        tags = self._client.get_registered_model(champion.name).tags
        tags = {key.removeprefix(HIDDEN): value for key, value in tags.items()}
        moves = [json.loads(tags[key]) for key in sorted(tags) if key.startswith(HISTORY)]
        champions = [*(move["from"] for move in moves), champion.number]
        earlier: list[int] = []
        for move, champion_after in zip(moves, champions[1:], strict=True):
            if champion_after == move["from"] != move["to"]:  # The alias never moved.
                continue
            if move["action"] == "promote" and move["from"]:
                earlier.append(move["from"])
            elif move["action"] == "rollback" and earlier[-1:] == [move["to"]]:
                earlier.pop()
        return [n for n in earlier if self._registry.look_up(champion.name, str(n))]

    def _pending_before(self, version: Version) -> int | None:
        # No escaping is needed, because the settings reject a name that contains a quote.
        condition = f"name = '{version.name}' AND tags.`{OUTCOME}` = '{PENDING}'"
        since = (time.time() - ABANDONED_SECONDS) * 1000
        pending = (
            int(other.version)
            for other in self._client.search_model_versions(condition)
            if other.creation_timestamp > since and not _has_ended(other.tags.get(OWNER, ""))
        )
        return min((number for number in pending if number < version.number), default=None)


def _has_ended(owner: str) -> bool:
    """Only a process of this machine can be known to have ended."""
    host, _, process = owner.rpartition(":")
    return host == socket.gethostname() and not psutil.pid_exists(int(process))
