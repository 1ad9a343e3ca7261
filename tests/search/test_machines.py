"""Signals, full disks, other releases of MLflow, and GPUs that cannot be used."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
import torch

from oos_search.process.signals import Terminated, keeping_sigterm
from oos_search.ray_backend.workers import Workers
from oos_search.tracking.store import Store
from oos_search.workspace.layout import Workspace
from oos_trainers import InputError
from oos_trainers.core.gpu import has_gpu
from oos_trainers.features import converted

RAY_THEN_WAIT = """
from oos_search.ray_backend.local import running_ray
with running_ray(1):
    input("started\\n")
"""


def test_the_exit_of_rays_sigterm_handler_becomes_ours():
    with pytest.raises(Terminated), keeping_sigterm():
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(number))
        os.kill(os.getpid(), signal.SIGTERM)
        signal.pause()


def test_no_process_of_ray_outlives_a_kill():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", RAY_THEN_WAIT], **pipes) as driver:
        assert driver.stdout.readline() == b"started\n"
        started = psutil.Process(driver.pid).children(recursive=True)
        driver.kill()
    _, left = psutil.wait_procs(started, timeout=10)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(("error", "is_kept"), [("No space left on device", 0), ("odd op", 1)])
def test_only_a_lasting_failure_to_convert_is_remembered(
    embedder, tmp_path, monkeypatch, caplog, error, is_kept
):
    def fail(*_):
        raise RuntimeError(error)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(converted, "ROOM_TO_CONVERT", 0)
    monkeypatch.setattr(converted, "open_original", lambda *_: embedder)
    monkeypatch.setattr("oos_trainers.features.onnx_conversion.convert", fail)
    converted.open_converted(embedder.source, embedder.revision)
    markers = list(tmp_path.rglob("*.failed"))
    assert len(markers) == is_kept and all(str(each) in caplog.text for each in markers)


def test_a_store_of_a_newer_mlflow_is_refused_as_bad_input(tmp_path):
    Store(space := Workspace(tmp_path))
    with closing(sqlite3.connect(space.database)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'of_the_future'")
    with pytest.raises(InputError, match="newer MLflow"):
        Store(space)


@pytest.mark.slow
def test_a_store_of_an_older_mlflow_is_copied_before_it_is_migrated(tmp_path):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    Store(space := Workspace(tmp_path)).experiment_id("kept")
    command.downgrade(_get_alembic_config(space.database_uri), "-1")
    before = space.database.read_bytes()
    assert Store(space).client.get_experiment_by_name("kept")
    assert (
        [copy.read_bytes() for copy in space.database_copies]
        == [before]
        != [space.database.read_bytes()]
    )


@pytest.mark.parametrize(("card", "share"), [("AMD-Instinct-MI300X-OAM", 0), ("H100", 0.25)])
def test_a_trial_reserves_only_a_gpu_that_torch_can_use(monkeypatch, card, share):
    node = {"CPU": 8, "GPU": 1, f"accelerator_type:{card}": 1}
    monkeypatch.setattr("oos_search.ray_backend.workers._possible_nodes", lambda: [node])
    assert Workers().resources(uses_gpu=True)["GPU"] == share


@pytest.mark.parametrize(("capability", "is_used"), [((6, 1), False), ((8, 6), True)])
def test_a_card_that_is_too_old_for_torch_is_passed_over(monkeypatch, capability, is_used):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80", "compute_120"])
    assert has_gpu() == is_used
