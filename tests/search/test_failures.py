"""Default searches, during which the controller, a worker or the tracking server is killed."""

import shutil
import subprocess
import threading
from contextlib import ExitStack, suppress

import psutil
import pytest
from mlflow import MlflowClient

from oos_search.tuning.journal import Journal
from tests.manifests import pod_environment, search_commands
from tests.processes import OOS_SEARCH, marked, started_by, wait_for
from tests.samples import EXAMPLE
from tests.servers import free_ports, sqlite_server

TRIALS = 60


def test_a_killed_search_resumes_with_its_finished_trials(
    ray_running, workspace, cli, children, tmp_path
):
    trials = workspace / "searches" / "killed" / "trials"
    flags = ["--id=killed", "--name=killed", "--preset=fast", "--trials=20", "--workers=1"]
    command = [*OOS_SEARCH, "launch", EXAMPLE, *flags, "--workspace", workspace]
    with subprocess.Popen(command, env=marked(tmp_path)) as controller:
        wait_for(lambda: len(list(trials.glob("*.json"))) >= 5 or controller.poll() is not None)
        controller.kill()
    # The rest dies too, as in a pod. Left alone, Ray's processes would linger for a minute.
    for process in started_by(tmp_path):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    kept = Journal(trials).records
    assert 5 <= len(kept) < 20

    [result] = cli("resume", "killed", "--json")
    assert [int(run.data.tags["trial"]) for run in children(result["run_id"])] == list(range(20))
    assert all(record in Journal(trials).records for record in kept)
    assert {1, 2, 3} <= {member["trial"] for member in result["ensemble"]}


@pytest.mark.slow
def test_no_run_is_lost_or_doubled(ray_running, workspace, cli, client, children, tmp_path):
    """It runs the command line of the Kubernetes Job."""
    [port], folder = free_ports(1), workspace / "searches" / "hardy"
    uri, store = f"http://127.0.0.1:{port}", tmp_path / "store"
    store.mkdir()
    shutil.copy(workspace / "mlflow.db", store)  # Has its tables, which take long to make.
    config = f"preset: fast\ntrials: {TRIALS}\ntracking-uri: {uri}"
    commands = search_commands(pod_environment("hardy", workspace, config, tmp_path))

    def finished():
        return len(list(folder.glob("trials/*.json")))

    def two_more_trials():
        goal = finished() + 2
        wait_for(lambda: finished() >= goal or controller.poll() is not None)

    with ExitStack() as stack:
        with sqlite_server(store, port):
            controller = stack.enter_context(
                subprocess.Popen(commands["Job"], env=marked(tmp_path))
            )
            stack.callback(controller.kill)
            two_more_trials()
            assert "is running" in cli("resume", "hardy", exit_code=2)
            workers = [p for p in started_by(tmp_path) if p.name().startswith("ray::TrialActor")]
            workers[0].kill()
            two_more_trials()
        two_more_trials()  # With no server.
    wait_for(lambda: not started_by(tmp_path))

    kept = Journal(folder / "trials").records
    [status] = cli("status", "hardy", "--json")
    assert (status["state"], sum(status["trials"].values())) == ("stopped", len(kept))
    assert 6 <= len(kept) < TRIALS

    with ExitStack() as outage, ExitStack() as afterwards:
        outage.enter_context(sqlite_server(store, port))

        def interrupt_the_server():
            wait_for(lambda: finished() > len(kept))
            outage.close()
            wait_for((folder / "outcome.json").exists)  # The search now waits for the server.
            afterwards.enter_context(sqlite_server(store, port))

        saboteur = threading.Thread(target=interrupt_the_server)
        saboteur.start()
        [result] = cli(*commands["Job"][1:])  # As a restarted pod does.
        saboteur.join()

        server = MlflowClient(uri, uri)
        runs = children(result["run_id"], server)
        assert len(server.search_runs([runs[0].info.experiment_id])) == TRIALS + 1
        assert len(server.search_model_versions("name = 'hardy'")) == 1

    assert [int(run.data.tags["trial"]) for run in runs] == list(range(TRIALS))
    assert all(run.info.status == "FINISHED" and "eer" in run.data.metrics for run in runs)
    assert all(record in Journal(folder / "trials").records for record in kept)
    assert result["model"]["promoted"]
