"""The aliases `champion` and `challenger`, and the record of how they moved."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final, Literal

from oos_search.registry.versions import CHALLENGER, CHAMPION, OUTCOME, PENDING, Registry, Version
from oos_search.tracking.store import FORMAT, Store
from oos_trainers.model_selection.gate import Verdict

HISTORY: Final = "oos.history."
"""Each move of `champion` is a tag of the registered model: this prefix, then its time."""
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
            while self._is_pending_before(version):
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
            self.set_champion(version, verdict.reason, "promote")
        self.tag_outcome(
            version, "promoted" if verdict.promoted else "not promoted", verdict.reason
        )
        if verdict.promoted:  # Last, because a repeated `promote NAME` looks for the challenger.
            self.drop_challenger(version)

    def tag_outcome(self, version: Version, outcome: str, reason: str) -> None:
        for key, value in (("oos.reason", reason), (OUTCOME, outcome)):
            self._client.set_model_version_tag(version.name, str(version.number), key, value)

    def set_champion(
        self, version: Version, reason: str, action: Literal["promote", "rollback"]
    ) -> None:
        """The move is recorded first, so an outage can leave a record too many, never too few."""
        name, before = version.name, self._registry.look_up(version.name, CHAMPION)
        move = {
            "format": FORMAT,
            "action": action,
            "from": before and before.number,
            "to": version.number,
            "reason": reason,
        }
        self._client.set_registered_model_tag(name, f"{HISTORY}{time.time_ns()}", json.dumps(move))
        self._client.set_registered_model_alias(name, CHAMPION, str(version.number))

    def drop_challenger(self, version: Version) -> None:
        if self._registry.look_up(version.name, CHALLENGER) == version:
            self._client.delete_registered_model_alias(version.name, CHALLENGER)

    def earlier_champions(self, champion: Version) -> list[int]:
        """The versions that rollbacks would restore. The next rollback restores the last one."""
        tags = self._client.get_registered_model(champion.name).tags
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
        return earlier

    def _is_pending_before(self, version: Version) -> bool:
        # No escaping is needed, because the settings reject a name that contains a quote.
        condition = f"name = '{version.name}' AND tags.`{OUTCOME}` = '{PENDING}'"
        since = (time.time() - ABANDONED_SECONDS) * 1000
        return any(
            int(other.version) < version.number and other.creation_timestamp > since
            for other in self._client.search_model_versions(condition)
        )
