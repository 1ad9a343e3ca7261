"""The gate, on real searches, and the ways round it."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count
from socket import gethostname

import pytest
from mlflow.exceptions import MlflowException

import oos_search
from oos_search.registry.aliases import Aliases
from oos_search.registry.packaging import SAVED_MODEL
from oos_search.registry.promotion import Promotion
from oos_search.registry.versions import Registry, VersionRecord
from oos_search.tracking.store import Store
from oos_search.workspace.layout import Workspace
from oos_trainers import InputError
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.gate import Verdict
from oos_trainers.model_selection.splits import Splits
from tests.samples import SPLITS, write_examples

TEXTS = [example.text for example in SPLITS.test]


@pytest.fixture
def register(rivals, workspace, client, request, tmp_path):
    """Registers a rival again, under this test's name, as a search in any workspace would."""
    name = request.node.name[:60]

    def register(result, space=workspace):
        store = Store(Workspace(space), client.tracking_uri)
        run = client.create_run(store.experiment_id(name)).info.run_id
        rows = VersionRecord(Objective.EER, Splits(rivals.validation))
        saved = shutil.copytree(result.model.path, tmp_path / run / "model")
        return Promotion(store), Registry(store).register(saved, rows, name, run)

    register.name = name
    return register


def aliases(client, name):
    return {alias: int(n) for alias, n in client.get_registered_model(name).aliases.items()}


def test_a_clearly_better_search_is_promoted_and_an_eighth_of_the_rows_is_not(rivals, client):
    assert [r.model.promoted for r in (rivals.first, rivals.full, rivals.eighth)] == [1, 1, 0]
    assert aliases(client, "rivals") == {"champion": 2, "challenger": 3}
    tags = client.get_model_version("rivals", "3").tags
    assert tags["oos.reason"] == rivals.eighth.model.reason
    assert "so it is worse" in tags["oos.reason"]
    assert "promote models:/rivals/3 --force" in tags["oos.reason"]


def test_promote_and_rollback_move_the_answers_and_keep_the_history(
    rivals, register, cli, client, workspace
):
    def answers():
        return oos_search.load(register.name, workspace=workspace).predict(TEXTS)

    def enter(result):
        promotion, version = register(result)
        promotion.challenge(version, iser_tolerance=0.02)
        return answers()

    weak, strong, unchanged = map(enter, (rivals.first, rivals.full, rivals.eighth))
    assert weak != strong == unchanged

    assert "--force" in cli("promote", register.name, exit_code=1)
    assert cli("promote", register.name, "--force", "--json")[0]["version"] == 3
    assert aliases(client, register.name) == {"champion": 3}
    for earlier in (strong, weak):
        cli("rollback", register.name)
        assert answers() == earlier
    outcomes = [client.get_model_version(register.name, n).tags for n in "123"]
    assert [tags["oos.outcome"] for tags in outcomes] == ["promoted", "rolled back", "rolled back"]
    assert outcomes[0]["oos.reason"] == "version 2 was rolled back"
    assert "Version 2 was rolled back" in client.get_model_version(register.name, "2").description
    assert "no earlier champion" in cli("rollback", register.name, exit_code=2)
    assert cli("promote", f"models:/{register.name}/2", "--json")[0]["promoted"]

    tags = client.get_registered_model(register.name).tags
    assert [json.loads(tags[key])["to"] for key in sorted(tags)] == [1, 2, 3, 2, 1, 2]
    assert all(key.startswith("mlflow.") for key in tags)  # The UI hides these.


class FailingClient:
    """A real store's client that fails after `calls` calls. To the store, that is also a kill."""

    def __init__(self, client, calls):
        self._client, self._made, self._calls = client, count(), calls

    def __getattr__(self, name):
        if next(self._made) >= self._calls:
            raise MlflowException("The store is down.")
        return getattr(self._client, name)


class Versions:
    """Four versions of a name, which hold no model, and the commands that move their aliases."""

    def __init__(self, workspace, name):
        self._store, self.name = Store(Workspace(workspace)), name
        self.client = self._store.client
        self.client.create_registered_model(name)
        self._run = self.client.create_run(self._store.experiment_id(name)).info.run_id
        self.client.log_text(self._run, "", f"model/{SAVED_MODEL}/empty")
        for _ in range(4):
            self.client.create_model_version(name, "model", self._run)

    def promote(self, which="challenger", promoted=True):
        version = Registry(self._store).find(f"{self.name}/{which}")
        Promotion(self._store).apply_verdict(version, Verdict(promoted, "so it was decided"))

    def rollback(self):
        return Promotion(self._store).rollback(Registry(self._store).find(self.name)).version

    def survives(self, command, calls):
        # Without the workspace's copy, the download is one of the calls.
        shutil.rmtree(self._store.workspace.models / self._run)
        self._store.client = FailingClient(self.client, calls)
        try:
            getattr(self, command)()
        except MlflowException:
            return False
        finally:
            self._store.client = self.client
        return True

    def earlier_champions(self):
        return Aliases(self._store).earlier_champions(Registry(self._store).find(self.name))

    def all_rollbacks(self):
        restored = []
        with suppress(InputError):
            while len(restored) < 5:
                restored.append(self.rollback())
        return restored


@pytest.mark.parametrize(
    ("command", "expected"),
    [("promote", {"champion": 4}), ("rollback", {"champion": 2, "challenger": 4})],
)
def test_a_failure_of_any_store_call_leaves_the_right_versions_to_roll_back_to(
    tmp_path, command, expected
):
    client = Store(Workspace(tmp_path)).client
    for calls in count():
        versions = Versions(tmp_path, name := f"{command}-{calls}")
        for number in (1, 2, 3, 4):
            versions.promote(number, promoted=number < 4)
        if versions.survives(command, calls):
            break
        assert versions.earlier_champions() == list(range(1, aliases(client, name)["champion"]))
        getattr(versions, command)()
        assert aliases(client, name) == expected
        champion = expected["champion"]
        assert client.get_model_version(name, champion).tags["oos.outcome"] == "promoted"
        assert versions.all_rollbacks() == list(range(champion - 1, 0, -1))
    assert calls > 5


@pytest.mark.parametrize(
    ("moves", "champion", "restored"),
    [
        ("promote 1 2, promote 2 3, rollback 3 2, promote 2 4", 4, [2, 1]),
        ("promote 1 2, promote 3 4", 4, [3, 1]),  # Someone moved the alias in MLflow's UI.
        ("promote 1 2, promote 2 3, rollback 2 2", 2, [1]),  # A rollback's record was lost.
        ("promote 1 2, promote 2 3", 2, [1]),
        ("promote 1 2, promote 2 3, promote 2 4", 4, [2, 1]),  # Version 3 never got the alias.
    ],
)
def test_a_stored_history_is_read(workspace, moves, champion, restored):
    versions = Versions(workspace, moves)
    for time, (action, old, new) in enumerate(map(str.split, moves.split(",")), start=10**18):
        move = {"format": 1, "action": action, "from": int(old), "to": int(new), "reason": ""}
        versions.client.set_registered_model_tag(moves, f"oos.history.{time}", json.dumps(move))
    versions.client.set_registered_model_alias(moves, "champion", str(champion))
    assert versions.all_rollbacks() == restored


def test_a_model_is_known_among_many(rivals, register, cli, client):
    for number in range(25):
        client.create_registered_model(f"_other {number}")
    register(rivals.first)
    try:
        assert "has no version 'challenger'" in cli("promote", register.name, exit_code=2)
    finally:
        for number in range(25):
            client.delete_registered_model(f"_other {number}")


def test_no_version_waits_for_one_whose_process_was_killed(rivals, register, client, monkeypatch):
    (ended := subprocess.Popen([sys.executable, "-c", ""])).wait()
    register(rivals.first)
    client.set_model_version_tag(register.name, "1", "oos.owner", f"{gethostname()}:{ended.pid}")
    monkeypatch.setattr("oos_search.registry.aliases.Progress", pytest.fail)
    promotion, version = register(rivals.full)
    assert promotion.challenge(version, 0.02).promoted


def test_the_loser_of_two_changes_is_not_told_to_drop_the_winners(rivals, register):
    (promotion, first), results = register(rivals.first), []
    promotion.challenge(first, 0.02)
    for _ in range(2):
        results.append(promotion.succeed(first, register(rivals.first)[1], "extends"))
    assert [each.promoted for each in results] == [True, False]
    assert ("run the command again" in results[1].reason, "--force" in results[1].reason) == (
        True,
        False,
    )


def test_searches_that_end_at_once_on_other_machines_take_turns(rivals, register, tmp_path):
    entries = [register(rivals.full, tmp_path / "one"), register(rivals.eighth, tmp_path / "other")]
    verdicts = {}

    def challenge(promotion, version):
        verdicts[version.number] = promotion.challenge(version, 0.02).promoted

    (early := threading.Thread(target=challenge, args=entries[1])).start()
    early.join(timeout=1)
    challenge(*entries[0])
    early.join()
    assert verdicts == {1: True, 2: False}


@pytest.mark.slow
def test_a_missed_requirement_fails_the_job_and_promotes_nothing(rivals, cli, tmp_path, client):
    flags = ["--method", "kernel-ridge", "--trials", 2, "--name", "strict", "--require-eer", 0.001]
    flags += ["--preset", "fast"]
    data = write_examples(tmp_path / "rows.csv", SPLITS.train[::8] + SPLITS.validation)
    assert "at most 0.001 is required" in cli("launch", data, *flags, exit_code=1)
    assert aliases(client, "strict") == {"challenger": 1}
    assert cli("evaluate", "rivals", data, "--require-far", 1, "--json")
    assert "EER" in cli("evaluate", "models:/rivals/1", data, "--require-eer", 0, exit_code=1)
