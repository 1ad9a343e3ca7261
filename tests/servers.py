"""Real servers for tests, on loopback. Each writes its log in the folder that it is given."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from signal import SIGTERM
from urllib.parse import quote

import pytest
import requests

from tests.processes import marked

START_SERVER = Path(__file__).parents[1] / "mlflow" / "start-server"
HOST = "127.0.0.1"
# Characters that a URL, an INI file or a shell would each take for their own.
PASSWORD = "100% o'dd: $HOME @/#;&\"\\ %(x)s"
START_SECONDS = 240


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def s3_client(environment):
    import boto3
    from botocore.config import Config

    return boto3.client(
        "s3",
        endpoint_url=environment["AWS_ENDPOINT_URL"],
        aws_access_key_id=environment["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=environment["AWS_SECRET_ACCESS_KEY"],
        region_name=environment["AWS_DEFAULT_REGION"],
        config=Config(retries={"total_max_attempts": 1}),
    )


@contextmanager
def postgres(folder):
    """Yields the URI of an empty database."""
    _require("initdb", "postgres", "pg_isready", modules=["psycopg"])
    [port] = free_ports(1)
    # PostgreSQL refuses root, and another user cannot enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="postgres-") as home:
        options = {"cwd": home}
        if os.geteuid() == 0:
            shutil.chown(home, "nobody")
            options |= {"user": "nobody", "group": 65534, "extra_groups": []}
        Path(home, "password").write_text(PASSWORD)
        initdb = "initdb -D data -U mlflow -A scram-sha-256 --pwfile password -E UTF8 --no-sync"
        subprocess.run(initdb.split(), check=True, stdout=subprocess.DEVNULL, **options)

        def ready():
            return subprocess.call(["pg_isready", "-q", "-h", HOST, "-p", str(port)]) == 0

        command = ["postgres", "-D", "data", "-h", HOST, "-p", str(port), "-k", "", "-F"]
        # On SIGTERM it would wait for its clients.
        with running(command, folder / "postgres.log", ready, signal.SIGINT, **options):
            yield f"postgresql://mlflow:{quote(PASSWORD, safe='')}@{HOST}:{port}/postgres"


@contextmanager
def object_store(folder):
    """Yields the `AWS_*` variables of an S3 server with the empty buckets `data` and `mlflow`."""
    _require("weed", modules=["boto3"])
    from botocore.exceptions import BotoCoreError, ClientError

    home = folder / "seaweedfs"
    home.mkdir(parents=True)
    keys = {"accessKey": "test-access-key", "secretKey": "test-secret-key"}
    identity = {"name": "test", "credentials": [keys], "actions": ["Admin"]}
    (home / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    flags = [f"{part}.{kind}" for part in parts for kind in ("port", "port.grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    command = [
        *("weed", "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        # Each bucket takes several volumes.
        *("-master.volumeSizeLimitMB=64", "-volume.max=64"),
        *(f"-{flag}={port}" for flag, port in ports.items()),
    ]
    environment = {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": keys["accessKey"],
        "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    client = s3_client(environment)

    def ready():
        with suppress(BotoCoreError, ClientError):
            return client.list_buckets()

    try:
        # Its own shutdown takes many seconds, to save data that nobody needs.
        with running(command, folder / "seaweedfs.log", ready, signal.SIGKILL, cwd=home):
            for bucket in ("data", "mlflow"):
                client.create_bucket(Bucket=bucket)
            yield environment
    finally:
        # It puts these in /tmp, whatever its folder.
        for part in parts:
            port = ports[f"{part}.port.grpc"]
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)


@contextmanager
def team_server(folder):
    """Yields the environment of a client of `mlflow/start-server` and of the bucket `data`."""
    _require("initdb", "weed", modules=["flask_wtf"])
    with postgres(folder) as database, object_store(folder) as s3:
        [port] = free_ports(1)
        uri = f"http://{HOST}:{port}"
        home, scratch = folder / "mlflow-home", folder / "mlflow-tmp"
        home.mkdir()
        scratch.mkdir()
        environment = {
            **s3,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(scratch),
            "DATABASE_URI": database,
            "ARTIFACTS_URI": "s3://mlflow/artifacts",
            "ALLOWED_HOSTS": f"{HOST}:{port}",
            "ADMIN_PASSWORD": PASSWORD,
            "MLFLOW_FLASK_SERVER_SECRET_KEY": "a key for tests",
            "SERVER_PORT": str(port),
        }
        log, ready = folder / "mlflow.log", answers(f"{uri}/health")
        with running([START_SERVER], log, ready, signal.SIGTERM, cwd=home, env=environment):
            yield {
                **s3,
                "MLFLOW_TRACKING_URI": uri,
                "MLFLOW_TRACKING_USERNAME": "admin",
                "MLFLOW_TRACKING_PASSWORD": PASSWORD,
            }


def sqlite_server(folder, port):
    """A plain tracking server. Leaving the block kills it."""
    command = [
        *(sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"),
        *(f"--backend-store-uri=sqlite:///{folder}/mlflow.db", f"--artifacts-destination={folder}"),
    ]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    ready = answers(f"http://{HOST}:{port}/health")
    return running(command, folder / "mlflow.log", ready, signal.SIGKILL, env=environment)


def answers(url):
    def ready():
        with suppress(requests.RequestException):
            return requests.get(url, timeout=5).ok

    return ready


def _require(*programs, modules):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH: install PostgreSQL and SeaweedFS")
    for module in modules:
        pytest.importorskip(module, reason=f"{module} is missing: install oos-search[server]")
    require_loopback_only()


def require_loopback_only():
    if others := [name for _, name in socket.if_nameindex() if name != "lo"]:
        pytest.skip(f"servers could reach out through {others[0]}: run with loopback only")


@contextmanager
def running(command, log, ready, stop, **options):
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.25)
        yield
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        # The group holds only this server and its children.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def server(command, health, folder, **variables):
    [port] = free_ports(1)
    url = f"http://{HOST}:{port}"
    command, environment = [*command, f"--port={port}"], marked(folder, **variables)
    with running(command, folder / "log", answers(url + health), SIGTERM, env=environment):
        yield url
