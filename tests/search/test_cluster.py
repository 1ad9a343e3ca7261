import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random

import pytest
import ray
import requests

from oos_search.process.progress import Progress
from oos_search.ray_backend.log_channel import Inbox, Outbox
from oos_search.tuning.journal import Journal
from oos_search.workspace.layout import Workspace
from tests.clusters import TOKEN, head
from tests.manifests import pod_environment, search_commands
from tests.manual import commands
from tests.processes import OOS_SEARCH, marked, started_by, wait_for
from tests.samples import EXAMPLE, ROOT
from tests.servers import free_ports


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with head(tmp_path_factory.mktemp("cluster"), cpus=2) as cluster:
        yield cluster


@pytest.fixture
def address(cluster):
    return cluster.dashboard


@pytest.fixture
def submitter(workspace):
    """In a process of its own, because Ray reads its token once."""

    def submitter(*arguments, token=TOKEN, exit_code=0):
        command = [*OOS_SEARCH, *map(str, arguments), "--workspace", workspace, "--json"]
        # An address on the command line must win over this one.
        environment = marked(workspace, RAY_AUTH_TOKEN=token, RAY_ADDRESS="http://127.0.0.1:9")
        ended = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert ended.returncode == exit_code, ended.stderr
        return ended.stderr if exit_code else json.loads(ended.stdout)

    return submitter


@pytest.mark.slow
def test_with_no_server_runs_and_model_end_up_at_home(address, submitter, cli, children):
    flags = ["--name", "remote", "--method", "max", "--trials", 4, "--cluster", address]
    result = submitter("launch", EXAMPLE, *flags)
    [prediction] = cli("predict", "remote", "the bike will not unlock", "--json")
    assert (result["state"], result["model"]["promoted"]) == ("finished", True)
    assert len(children(result["run_id"])) == 4
    assert prediction["label"] == "unlock_problem"
    assert "Running trials" in cli("logs", result["search"])


@pytest.mark.slow
def test_the_commands_of_the_manual_run(address, submitter, beside_examples):
    states = [
        submitter(*(word.replace("http://127.0.0.1:8265", address) for word in words))["state"]
        for words in commands(ROOT / "docs" / "cluster.md")
    ]
    assert (states[0], states[1], states[-1]) == ("finished", "running", "finished")


@pytest.mark.slow
def test_a_detached_search_survives_a_stop_and_a_killed_controller(
    cluster, address, submitter, children
):
    flags = ["--name", "detached", "--method", "max", "--trials", 16, "--cluster", address]
    search = submitter("launch", EXAMPLE, *flags, "--detach")["search"]

    client = requests.Session()
    client.headers["Authorization"] = f"Bearer {TOKEN}"
    [job] = [j for j in client.get(f"{address}/api/jobs/").json() if search in j["entrypoint"]]
    # Asked directly, as each `status` takes seconds to start.
    log = f"{address}/api/jobs/{job['submission_id']}/logs"
    wait_for(lambda: "parcel" in client.get(log).text.partition('advance\\", 2, ')[2])
    [driver] = [
        process
        for process in started_by(cluster.marker)
        if process.cmdline()[1:3] == ["-m", "oos_search.lifecycle.job_driver"]
    ]
    driver.kill()
    assert "Running trials" in submitter("logs", search)["log"]
    killed = submitter("status", search)
    assert killed["state"] == "failed"
    kept = sum(killed["trials"].values())

    assert submitter("resume", search, "--detach")["state"] == "running"
    stopped = submitter("stop", search)
    assert (stopped["state"], stopped["model"]) == ("stopped", None)

    result = submitter("resume", search)
    runs = children(result["run_id"])
    assert 0 < kept < 16
    assert [int(run.data.tags["trial"]) for run in runs] == list(range(16))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "token", "message"),
    [([], "wrong", "refused the token"), (["--cpus-per-trial", 64], TOKEN, "the 64 CPU")],
)
def test_a_cluster_that_cannot_be_used_says_why(address, submitter, flags, token, message):
    arguments = ["launch", EXAMPLE, "--cluster", address, *flags]
    assert message in submitter(*arguments, token=token, exit_code=2).splitlines()[-1]


@pytest.mark.slow
def test_the_rayjobs_command_runs_on_the_cluster_that_it_is_in(address, workspace, cli, tmp_path):
    environment = pod_environment("rayjob", workspace, "method: max\ntrials: 3", tmp_path)
    submit = [
        "ray",
        "job",
        "submit",
        "--address",
        address,
        "--",
        Path(sys.executable).with_name("oos-search"),
        *search_commands(environment)["RayJob"][1:],
    ]
    subprocess.run(submit, env=marked(tmp_path, RAY_AUTH_TOKEN=TOKEN), check=True)

    [result] = cli("status", "rayjob", "--json")
    listed = requests.get(f"{address}/api/v0/nodes", headers={"Authorization": f"Bearer {TOKEN}"})
    assert result["model"]["promoted"]
    assert Journal(workspace / "searches/rayjob/trials").records[0].node in listed.text


def test_an_unreachable_cluster_is_named_as_a_failure_that_a_batch_job_retries(cli, impatient):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    printed = cli("launch", EXAMPLE, "--cluster", address, exit_code=1)
    assert f"No Ray cluster answers at http://{address}" in printed


@pytest.mark.parametrize(
    ("ray_version", "message"), [("2.0.0", "runs Ray 2.0.0"), (ray.__version__, "runs Python 3.7")]
)
def test_a_cluster_of_other_versions_is_refused(cli, ray_version, message):
    class Dashboard(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            versions = {"rayVersion": ray_version, "pythonVersion": "3.7.1"}
            self.wfile.write(json.dumps({"data": versions}).encode())

    with HTTPServer(("127.0.0.1", 0), Dashboard) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        assert message in cli("launch", EXAMPLE, "--cluster", address, exit_code=2)


def test_files_come_home_through_a_log_however_it_is_cut(tmp_path):
    there, here = (Workspace(tmp_path / side).new_search("one") for side in ("there", "here"))
    content = Random(0).randbytes(200_000)
    with (tmp_path / "job.log").open("w") as log:
        outbox = Outbox(there, log)
        there.trials.mkdir()
        (there.trials / "0001.safetensors").write_bytes(content)
        log.write("a library's half line")
        outbox.warn("mind the gap")
        outbox.send_files()

    progress, text = Progress(quiet=True), (tmp_path / "job.log").read_text()
    inbox = Inbox(here, progress)
    for start in range(0, len(text), 7001):
        inbox.read(text[start : start + 7001])
    assert (here.trials / "0001.safetensors").read_bytes() == content
    assert progress.warnings == ["mind the gap"]
