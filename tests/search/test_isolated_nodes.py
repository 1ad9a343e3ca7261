"""A head, a worker and a submitter that cannot see each other's files, with a team's servers."""

import json
import os
import subprocess

import pytest
from mlflow import MlflowClient

from tests.clusters import TOKEN, head, node
from tests.processes import OOS_SEARCH, marked
from tests.samples import EXAMPLE, ROOT
from tests.servers import s3_client, team_server

pytestmark = pytest.mark.slow

# Each node gets an empty /tmp, which holds every workspace and home, and loses the project's code.
HIDDEN = ["/tmp", "/dev/shm", ROOT / "search", ROOT / "trainers", ROOT / "examples"]
HIDE = """
for folder in "${@:2:$1}"; do mount -t tmpfs tmpfs "$folder"; done
mkdir -p "$HOME" && cd "$HOME" && echo {} >ray_bootstrap_config.yaml && exec "${@:$1+2}"
"""
ISOLATED = ["unshare", "--mount", "bash", "-ec", HIDE, "hide", str(len(HIDDEN)), *HIDDEN]


def test_trials_run_on_both_nodes_and_reach_the_team_server(
    tmp_path, embedder, children, monkeypatch
):
    if os.geteuid():
        pytest.skip("mount namespaces need root")
    embedder.save(tmp_path / "embedder")
    # Enough texts for several batches, so that the workers embed them.
    header, *rows = EXAMPLE.read_text().splitlines()
    rows += [f"{word} {row}" for word in ("hi", "so") for row in rows if not row.startswith('"')]

    with team_server(tmp_path) as team, head(tmp_path, 1, ISOLATED) as cluster:
        s3_client(team).put_object(Bucket="data", Key="rows.csv", Body="\n".join([header, *rows]))
        joining = [f"--address={cluster.address}", "--node-ip-address=127.0.0.3", "--num-cpus=1"]
        joining += ["--dashboard-agent-listen-port=0", "--min-worker-port=30000"]
        joining += ["--max-worker-port=30999"]
        launch = ["launch", "s3://data/rows.csv", "--cluster", "--embedder", tmp_path / "embedder"]
        launch += ["--method", "max", "--trials", "16", "--json"]
        environment = marked(tmp_path, **team, RAY_AUTH_TOKEN=TOKEN, RAY_ADDRESS=cluster.dashboard)
        options = {"env": environment, "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}

        with subprocess.Popen([*OOS_SEARCH, *launch], stderr=subprocess.PIPE, **options) as search:
            assert any("Running trials" in line for line in search.stderr)
            with node(joining, tmp_path / "worker.log", ISOLATED):  # It joins in mid-search.
                output, errors = search.communicate()
        assert search.returncode == 0, errors

        result = json.loads(output)
        for name, value in team.items():
            monkeypatch.setenv(name, value)
        runs = children(result["run_id"], MlflowClient(team["MLFLOW_TRACKING_URI"]))
        assert len(runs) == 16
        assert len({run.data.tags["node"] for run in runs}) == 2
        keys = [item["Key"] for item in s3_client(team).list_objects(Bucket="mlflow")["Contents"]]
        assert sum(key.endswith("encoding.json") for key in keys) == 16 + 1  # And the winner's.

        predict = [*OOS_SEARCH, "predict", "rows", "my bike will not unlock", "--json"]
        assert json.loads(subprocess.run(predict, **options).stdout)["label"] == "unlock_problem"
    assert not (tmp_path / "oos-workspace" / "mlflow.db").exists()
