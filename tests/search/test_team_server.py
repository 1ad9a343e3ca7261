import os
import shlex
import subprocess
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest
import requests
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.projects.utils import load_project

from oos_search.cli import main
from oos_search.data.reading import Reader
from oos_trainers.core.rows import Example
from oos_trainers.errors import InputError, OutageError
from tests.samples import EXAMPLE
from tests.servers import HOST, PASSWORD, START_SERVER, free_ports, s3_client, team_server

pytestmark = pytest.mark.slow

REQUIRED = {
    "DATABASE_URI": f"postgresql://{HOST}:1/unused",
    "ARTIFACTS_URI": "s3://unused",
    "ALLOWED_HOSTS": HOST,
    "ADMIN_PASSWORD": PASSWORD,
    "MLFLOW_FLASK_SERVER_SECRET_KEY": "unused",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("servers")


@pytest.fixture(scope="module")
def server(folder):
    with team_server(folder) as environment:
        yield environment


@pytest.fixture
def admin(server, monkeypatch):
    """A client that has no S3 keys."""
    for name, value in server.items():
        if name.startswith("MLFLOW_"):
            monkeypatch.setenv(name, value)
        else:
            monkeypatch.delenv(name, raising=False)
    return MlflowClient(server["MLFLOW_TRACKING_URI"], server["MLFLOW_TRACKING_URI"])


@pytest.fixture
def bucket(server, monkeypatch):
    s3fs = pytest.importorskip("s3fs", reason="s3fs is missing: install oos-search[s3]")
    for name, value in server.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    rows = b"text,label\nunlock my bike,unlock\nlentil soup,oos\n"
    s3_client(server).put_object(Bucket="data", Key="x.csv", Body=rows)
    # A cached file system keeps the keys and the endpoint that it first saw.
    monkeypatch.setattr(s3fs.S3FileSystem, "cachable", False)


def status(server, **request):
    url = f"{server['MLFLOW_TRACKING_URI']}/api/2.0/mlflow/experiments/get?experiment_id=0"
    return requests.get(url, timeout=60, **request).status_code


def test_only_the_right_password_is_let_in(server):
    assert status(server) == 401
    assert status(server, auth=("admin", "not the password")) == 401
    assert status(server, auth=("admin", PASSWORD)) == 200


def test_an_unlisted_host_is_refused(server):
    assert status(server, auth=("admin", PASSWORD), headers={"Host": "localhost"}) == 403


def test_a_run_and_an_alias_round_trip_through_s3(server, admin, tmp_path):
    experiment = admin.create_experiment("bikes")
    run = admin.create_run(experiment).info
    admin.log_metric(run.run_id, "eer", 0.25)
    admin.log_text(run.run_id, "weights", "model/weights.txt")
    admin.create_registered_model("bikes")
    version = admin.create_model_version("bikes", f"{run.artifact_uri}/model", run.run_id)
    admin.set_registered_model_alias("bikes", "champion", version.version)

    champion = admin.get_model_version_by_alias("bikes", "champion")
    [found] = admin.search_runs([experiment], "metrics.eer < 0.5")
    assert found.info.run_id == champion.run_id == run.run_id
    downloaded = admin.download_artifacts(champion.run_id, "model/weights.txt", str(tmp_path))
    assert Path(downloaded).read_text() == "weights"
    key = f"artifacts/{experiment}/{run.run_id}/artifacts/model/weights.txt"
    assert s3_client(server).get_object(Bucket="mlflow", Key=key)["Body"].read() == b"weights"


def test_a_new_user_has_only_their_own_and_what_is_granted(server, admin, monkeypatch):
    from mlflow.server.auth.client import AuthServiceClient

    users = AuthServiceClient(server["MLFLOW_TRACKING_URI"])
    private, shared = admin.create_experiment("private"), admin.create_experiment("shared")
    admin.create_registered_model("shared")
    users.create_user("ada", "a long enough password")
    users.grant_user_permission("ada", "experiment", shared, "EDIT")
    users.grant_user_permission("ada", "registered_model", "shared", "EDIT")

    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "ada")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "a long enough password")
    ada = MlflowClient(server["MLFLOW_TRACKING_URI"], server["MLFLOW_TRACKING_URI"])
    for experiment in (shared, ada.create_experiment("her own")):
        run = ada.create_run(experiment).info
        ada.log_text(run.run_id, "weights", "model/weights.txt")
        version = ada.create_model_version("shared", f"{run.artifact_uri}/model", run.run_id)
        ada.set_registered_model_alias("shared", "champion", version.version)
    with pytest.raises(MlflowException, match="Permission denied"):
        ada.get_experiment(private)


def test_secrets_and_files_stay_in_their_place(server, folder):
    commands = " ".join(" ".join(p.cmdline()) for p in psutil.Process().children(recursive=True))
    assert "basic-auth" in commands
    assert PASSWORD not in commands
    assert quote(PASSWORD, safe="") not in commands
    assert list((folder / "mlflow-home").iterdir()) == []
    [config] = (folder / "mlflow-tmp").glob("mlflow-auth.*")
    assert config.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [(name, "") for name in REQUIRED]
    + [("DATABASE_URI", "sqlite:///x"), ("ARTIFACTS_URI", "/x"), ("ADMIN_PASSWORD", "short")],
)
def test_a_missing_or_bad_variable_is_named_in_one_line(name, value):
    environment = {"PATH": os.defpath, **REQUIRED, name: value}
    result = subprocess.run([START_SERVER], env=environment, capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert name in line


def test_the_project_runs_a_command_that_launch_accepts(tmp_path):
    entry_point = load_project(str(START_SERVER.parent)).get_entry_point("main")
    parameters = {"data": str(EXAMPLE), "workspace": str(tmp_path / "a b"), "trials": "3"}
    program, name, *arguments = shlex.split(entry_point.compute_command(parameters, str(tmp_path)))
    assert (program, name) == ("oos-search", "launch")
    given = main.commands[name].make_context(name, arguments).params
    assert {key: str(given[key]) for key in parameters} == parameters


def test_data_is_read_from_s3(bucket):
    expected = [Example("unlock my bike", "unlock"), Example("lentil soup", None)]
    assert Reader().read("s3://data/x.csv").examples == expected


def test_a_missing_object_is_an_input_error(bucket):
    with pytest.raises(InputError, match="does not exist"):
        Reader().read("s3://data/missing.csv")


def test_wrong_keys_are_an_input_error(bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match="Cannot read"):
        Reader().read("s3://data/x.csv")


def test_a_dead_endpoint_is_an_outage(bucket, monkeypatch, impatient):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{free_ports(1)[0]}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(OutageError, match="Cannot read"):
        Reader().read("s3://data/x.csv")
