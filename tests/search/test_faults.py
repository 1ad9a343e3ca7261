"""Outages, damaged and moved workspaces, and what a cluster job is sent."""

import asyncio
import errno
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qsl

import boto3
import fsspec
import numpy as np
import pytest
from click.testing import CliRunner
from huggingface_hub import hf_hub_download
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from ray.job_submission import JobStatus

from oos_search.cli import main
from oos_search.data.reading import Reader
from oos_search.data.source import Source
from oos_search.lifecycle import computing
from oos_search.lifecycle.runner import _files_to_resume
from oos_search.process.progress import Progress
from oos_search.process.signals import Terminated
from oos_search.ray_backend import job_process
from oos_search.ray_backend.job import Job
from oos_search.ray_backend.jobs_client import connect
from oos_search.ray_backend.local import _start_patiently
from oos_search.ray_backend.packing import pack
from oos_search.ray_backend.workers import Workers
from oos_search.settings.search import SearchSettings
from oos_search.tracking import store
from oos_search.tuning.journal import Journal
from oos_search.workspace import records
from oos_search.workspace.layout import Workspace
from oos_search.workspace.locking import locked
from oos_trainers.core.retries import retrying
from oos_trainers.core.rows import Example
from oos_trainers.core.tensors import device
from oos_trainers.errors import InputError, OutageError
from oos_trainers.features import hub
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder
from oos_trainers.methods.fusion import Fusion
from oos_trainers.serving.options import ServerOptions
from tests.samples import EXAMPLE, write_csv
from tests.servers import free_ports


@contextmanager
def server_answering(*statuses):
    """It gives each status in turn, and the last one from then on. Yields its URL and its count."""
    requests_seen = []

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            if "speaks no TLS" in statuses:
                self.request.recv(65536)
                self.request.sendall(b"HTTP/1.0 400 Bad Request\r\n\r\n")
            else:
                super().handle()

        def do_GET(self):
            body = b"text,label\nhi,a\n"
            status = statuses[min(len(requests_seen), len(statuses) - 1)]
            requests_seen.append(self.path)
            if status == "hangs up":
                return
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        def do_HEAD(self):
            self.do_GET()

        def do_PUT(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests_seen
        server.shutdown()


@pytest.mark.parametrize(("status", "exit_code"), [(429, 1), (503, 1), (403, 2), (404, 2)])
def test_an_outage_of_the_datas_server_is_no_bad_input(cli, impatient, status, exit_code):
    with server_answering(status) as (url, _):
        assert "rows.csv" in cli("check", f"{url}/rows.csv", exit_code=exit_code)


def test_a_short_outage_is_waited_out():
    with server_answering(429, 429, 200) as (url, _):
        assert Reader().read(f"{url}/rows.csv").examples == [Example("hi", "a")]


@pytest.mark.parametrize(
    ("status", "is_retried"), [(401, 0), (403, 0), (413, 0), (429, 1), (503, 1)]
)
def test_only_an_outage_of_an_artifacts_transfer_is_retried(status, is_retried, impatient):
    with server_answering(status) as (url, seen), pytest.raises(store.STORE_ERRORS):
        repository = get_artifact_repository(f"{url}/api/2.0/mlflow-artifacts/artifacts/x")
        retrying(lambda: repository.log_artifact(str(EXAMPLE)), store.is_outage)
    assert (sum(path.endswith(".csv") for path in seen) > 1) == is_retried


@pytest.fixture
def callers(tmp_path, monkeypatch):
    """For each service, a call that finds it at a URL. No call is retried, or pauses."""
    monkeypatch.setattr("oos_trainers.core.retries.BRIEFLY", 0.1)
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=float))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_MAX_ATTEMPTS"):
        monkeypatch.setenv(name, "1")

    def s3(url):
        monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": url})
        return Source("s3://data/rows.csv").content

    def artifacts_on_s3(url):
        try:
            boto3.client("s3", "us-east-1", endpoint_url=url).head_object(Bucket="runs", Key="x")
        except Exception as error:
            raise (OutageError if store.is_outage(error) else InputError)() from error

    def embedder(url):
        download = partial(hf_hub_download, endpoint=url, cache_dir=tmp_path, token=False)
        monkeypatch.setattr(hub, "hf_hub_download", download)
        hub.pinned("some/model")

    return {
        "http": lambda url: Source(f"{url}/rows.csv").content,
        "s3": s3,
        "hub": embedder,
        "mlflow": partial(store.Store, Workspace(tmp_path)),
        "artifacts on s3": artifacts_on_s3,
        "ray": connect,
    }


@pytest.mark.parametrize("service", ["http", "s3", "hub", "mlflow", "artifacts on s3", "ray"])
def test_each_client_tells_an_outage_from_a_refusal(callers, service):
    with pytest.raises(OutageError):
        callers[service](f"http://127.0.0.1:{free_ports(1)[0]}")
    for fault in ("hangs up", 408, 429, 503):
        with server_answering(fault) as (url, _), pytest.raises(OutageError):
            callers[service](url)
    for status in (401, 403, 404):
        with server_answering(status) as (url, _), pytest.raises(InputError):
            callers[service](url)
    with server_answering("speaks no TLS") as (url, _), pytest.raises(InputError):
        callers[service](url.replace("http", "https"))


def test_offline_mode_is_no_outage_of_the_hub_or_of_the_store(callers, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with server_answering(503) as (url, _), pytest.raises(InputError) as refusal:
        callers["hub"](url)
    assert not store.is_outage(refusal.value)  # The gate loads the champion's embedder.


def test_a_local_file_needs_no_network_client(tmp_path):
    script = (
        "import sys; from oos_search.data import folders, source;"
        f"source.Source({str(EXAMPLE)!r}).content; folders.files_under('missing/');"
        "assert not {'aiohttp', 'botocore', 'requests', 'urllib3'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_stores_that_are_not_supported_are_refused_by_name(cli, monkeypatch):
    assert "databricks" in cli("predict", "m", "hi", "--tracking-uri", "databricks", exit_code=2)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "sqlite:///other.db")
    assert "MLFLOW_REGISTRY_URI" in cli("launch", EXAMPLE, exit_code=2)


@pytest.fixture
def copy(searched, workspace, tmp_path):
    """Another workspace, with the store and the one search."""
    source = Workspace(workspace)
    copy = Workspace(tmp_path / "copy")
    shutil.copytree(source.artifacts / searched.run_id, copy.artifacts / searched.run_id)
    for name in ("old", "new"):
        shutil.copytree(
            source.searches / searched.search, copy.searches / name, copy_function=shutil.copy
        )
    shutil.copy(source.database, copy.database)
    return copy


def run(space, *arguments):
    result = CliRunner().invoke(
        main, [*arguments, "--workspace", str(space.root)], catch_exceptions=False
    )
    return result.exit_code, result.output


def test_a_copied_workspace_reads_and_writes_only_its_own_files(copy, workspace):
    before = set(Workspace(workspace).artifacts.iterdir())
    assert run(copy, "calibrate", "models:/bikes/1", "--max-frr", "0.3")[0] == 0
    assert set(Workspace(workspace).artifacts.iterdir()) == before
    assert len(list(copy.artifacts.iterdir())) == 2


def test_a_moved_workspace_promotes(copy):
    with closing(sqlite3.connect(copy.database)) as database, database:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            gone = f"replace({column}, 'file://', 'file:///gone')"
            database.execute(f"UPDATE {table} SET {column} = {gone}")
        gone = "replace(source, 'file://', 'file:///gone')"
        database.execute(f"UPDATE model_versions SET source = {gone}, storage_location = {gone}")
    assert run(copy, "calibrate", "models:/bikes/1", "--max-frr", "0.3")[0] == 0
    assert run(copy, "promote", "models:/bikes/1", "--force")[0] == 0


def test_a_read_only_workspace_predicts_and_is_not_written(copy, monkeypatch):
    can_access, before = os.access, sorted(copy.root.rglob("*"))
    # Permissions do not bind root, as whom the tests may run.
    monkeypatch.setattr(
        os, "access", lambda path, mode: path != copy.root and can_access(path, mode)
    )
    assert "unlock_problem" in run(copy, "predict", "models:/bikes/1", "my bike will not unlock")[1]
    assert sorted(copy.root.rglob("*")) == before


def test_list_shows_what_clean_then_removes_and_versions_stay(copy):
    CachedEmbedder(open_embedder(DEFAULT_EMBEDDER), copy.embeddings)(["hi"])
    for review in ("1", "2"):
        records.write(copy.messages(review), ["hi"])
    listed = json.loads(run(copy, "list", "--json")[1])
    assert [(s["search"], s["state"]) for s in listed["searches"]] == [
        ("new", "finished"),
        ("old", "finished"),
    ]
    assert "bikes" in [model["name"] for model in listed["models"]]
    assert "Nothing was removed" in run(copy, "clean", "--older-than", "0")[1]
    assert len(copy.all()) == 2
    assert "searches/old" in run(copy, "clean", "--older-than", "0", "--yes")[1]
    assert ([folder.id for folder in copy.all()], copy.embeddings.exists()) == (["new"], False)
    assert [sample.name for sample in copy.traffic.iterdir()] == ["2"]
    assert run(copy, "predict", "models:/bikes/1", "hi")[0] == 0


def test_a_damaged_record_or_a_full_disk_gets_one_line(copy, monkeypatch):
    (copy.searches / "old" / "result.json").write_text("{")
    exit_code, printed = run(copy, "status", "old")
    assert (exit_code, "result.json is damaged" in printed) == (2, True)
    assert "damaged" in run(copy, "list")[1]
    (trials := copy.searches / "new" / "trials").joinpath("0001.json").write_text("")
    assert 1 not in [record.proposal.number for record in Journal(trials).records]

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", fail)
    exit_code, printed = run(copy, "launch", str(EXAMPLE))
    assert (exit_code, "No space left" in printed) == (1, True)


def test_a_damaged_cache_costs_only_time(embedder, tmp_path):
    cached = CachedEmbedder(embedder, tmp_path)
    expected = cached(["hi"])
    [file] = tmp_path.iterdir()
    file.write_bytes(b"no database" * 500)
    assert np.array_equal(cached(["hi"]), expected)
    assert cached.count_missing(["hi"]) == 0


def test_stopping_a_search_on_a_thread_spares_the_process(tmp_path):
    folder, ended = Workspace(tmp_path).new_search("threaded"), []

    def search():
        with pytest.raises(Terminated), locked(folder, Progress(quiet=True)):
            folder.stop_request.touch()
            for _ in range(300):
                time.sleep(0.1)
        ended.append(True)

    (thread := threading.Thread(target=search)).start()
    thread.join()
    assert ended


def test_a_ray_that_is_slow_to_start_is_started_again(monkeypatch, tmp_path):
    outcomes = [Exception("The current node timed out during startup."), None]

    def start(*_):
        if outcome := outcomes.pop(0):
            raise outcome

    monkeypatch.setattr("oos_search.ray_backend.local._start", start)
    monkeypatch.setattr("ray.shutdown", lambda: None)
    _start_patiently(1, tmp_path)
    assert not outcomes


def test_a_job_gets_the_settings_of_outside_services_and_only_the_files_it_needs(
    copy, tmp_path, monkeypatch
):
    (certificate := tmp_path / "ca.pem").write_text("a certificate")
    variables = {
        "HF_TOKEN": "a$b",
        "MLFLOW_WORKSPACE": "w",
        "MLFLOW_TRACKING_SERVER_CERT_PATH": certificate,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    folder, settings = copy.search("new"), SearchSettings(data=EXAMPLE)
    files = list(_files_to_resume(folder, settings))
    sent = pack(folder, settings, files, upload := tmp_path / "upload")["runtime_env"]["env_vars"]
    forwarded = dict(parse_qsl(sent[job_process.CREDENTIALS]))
    assert (forwarded["HF_TOKEN"], forwarded["MLFLOW_WORKSPACE"]) == ("a$b", "w")
    assert (upload / forwarded["MLFLOW_TRACKING_SERVER_CERT_PATH"]).read_text() == "a certificate"
    assert {path.suffix for path in (upload / "search/new/trials").iterdir()} == {".json"}

    with (vectors := tmp_path / "vectors.txt").open("wb") as file:
        file.truncate(101 * 2**20)
    with pytest.raises(InputError, match=r"would upload 10\d MiB.*RayJob"):
        pack(folder, SearchSettings(data=EXAMPLE, word_vectors=vectors), files, tmp_path / "large")


def test_a_log_that_falls_silent_does_not_hang_its_reader(tmp_path):
    class Client:
        def list_jobs(self):
            return [SimpleNamespace(submission_id="", status=JobStatus.RUNNING)]

        async def tail_job_logs(self, job):
            yield "a line\n"
            await asyncio.sleep(3600)

    folder = Workspace(tmp_path).new_search("silent")
    with patch("oos_search.ray_backend.job.connect", return_value=Client()):
        assert Job(folder, SearchSettings(data=EXAMPLE), list).collect() == "running"


def test_data_that_fusion_cannot_hold_is_refused_before_it_is_embedded(cli, tmp_path):
    data = write_csv(tmp_path / "wide.csv", [(f"text {n}", n % 4000) for n in range(16_000)])
    assert "rows times classes" in cli("launch", data, exit_code=2)
    train, validation = (
        write_csv(tmp_path / f"{side}.csv", [(f"{side} {n}", n % 2) for n in range(rows)])
        for side, rows in (("train", 20), ("validation", 45_000))
    )
    assert "validation rows times" in cli("launch", train, "--validation", validation, exit_code=2)


def test_without_gensim_a_search_passes_over_word_graphs(monkeypatch):
    monkeypatch.setattr("oos_trainers.core.optional.find_spec", lambda name: None)
    assert "word-graph" not in [
        each.encoding for each in Fusion.to_compare([SimpleNamespace(dimensions=9, seed=0)])
    ]
    assert SearchSettings(data=EXAMPLE, method=["word-graph", "knn"]).methods == ("knn",)
    with pytest.raises(InputError, match="need gensim"):
        SearchSettings(data=EXAMPLE, method="word-graph").splits()


def test_a_job_runs_on_the_python_of_ray_and_not_on_that_of_the_path(copy, tmp_path, monkeypatch):
    job = pack(copy.search("new"), SearchSettings(data=EXAMPLE), [], tmp_path / "upload")
    monkeypatch.setattr(os, "environ", {"PATH": os.defpath})
    job_process.prepare()
    python = job["entrypoint"].partition(" -m ")[0]
    command = f"{python} -c 'import sys; print(sys.prefix)'"
    assert (
        subprocess.check_output(command, shell=True, env=os.environ).decode().strip() == sys.prefix
    )


def test_no_gpus_for_a_trial_means_none_for_the_controller_either(copy, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda: (9, 0))
    monkeypatch.setattr("torch.cuda.get_arch_list", lambda: ["sm_90"])
    monkeypatch.setattr("shutil.which", lambda program: program)
    monkeypatch.setitem(computing.FLOWS, SearchSettings, lambda *_: device().type)
    folder = copy.search("new")
    for gpus, expected in ((None, "cuda"), (0, "cpu")):
        folder.outcome.unlink()
        settings = SearchSettings(data=EXAMPLE, gpus_per_trial=gpus)
        computing.compute(folder, settings, Progress(quiet=True), Workers())
        assert records.read(folder.outcome, str) == expected


def test_on_windows_a_log_that_cannot_be_private_is_refused(monkeypatch):
    monkeypatch.setattr("oos_trainers.serving.options.os", SimpleNamespace(name="nt", environ={}))
    ServerOptions("127.0.0.1", 0, None, "s3://logs/traffic", None).apply()
    with pytest.raises(InputError, match="On Windows, --log"):
        ServerOptions("127.0.0.1", 0, None, "traffic.jsonl", None).apply()
