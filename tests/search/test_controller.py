import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from oos_search.ray_backend.tasks import map_here, map_on_workers
from oos_search.ray_backend.workers import Workers
from oos_search.search.sweeps.grid import Grid
from oos_search.tuning.controller import run_trials
from oos_search.tuning.trial import Proposal, Step, TrialRecord
from tests.processes import marked
from tests.servers import require_loopback_only

pytestmark = pytest.mark.usefixtures("ray_running")


def run(methods, marker=None, workers=1, earlier=(), planner=Grid, previews=0, **limits):
    @dataclass
    class Scripted:  # Local, so that it travels to the workers by value.
        def steps(self, proposal):
            for step in range(10):
                time.sleep(600 if proposal.method == "slow" and step == 1 else 0.03)
                if proposal.method == "stuck":
                    time.sleep(600)
                if step == 1 and proposal.method == "raises":
                    raise ValueError("a fault in one trial")
                if step == 1 and proposal.method == "dies once" and not Path(marker).exists():
                    Path(marker).touch()
                    os._exit(1)
                loss = {"good": 1 / (1 + proposal.number), "dies once": 0}.get(proposal.method, 9)
                threads = max(pool["num_threads"] for pool in threadpool_info())
                metrics = {"loss": loss, "pid": os.getpid(), "threads": threads}
                metrics["sees_gpus"] = os.environ.get("CUDA_VISIBLE_DEVICES") != ""
                yield Step(metrics, ("a",), np.eye(1), None, is_preview=step < previews)

    records = []
    plan = planner(
        [
            Proposal(n, m, {}, 0, role=m if m in ("baseline", "comparison") else "sampled")
            for n, m in enumerate(methods)
        ]
    )
    run_trials(
        plan,
        Scripted(),
        lambda record, _: records.append(record),
        Workers(workers),
        earlier,
        **limits,
    )
    return sorted(records, key=lambda record: record.proposal.number)


def test_every_kind_of_ending_is_recorded_and_the_search_goes_on(tmp_path):
    methods = ["good", "bad", "raises", "baseline", "dies once", "comparison"]
    records = run(methods, tmp_path / "died", workers=1)
    assert [(record.state, len(record.history)) for record in records] == [
        ("completed", 10),
        ("stopped_early", 2),
        ("failed", 1),
        ("completed", 10),
        ("completed", 10),
        ("completed", 10),
    ]
    assert "a fault in one trial" in records[2].error


def test_a_resumed_search_halves_against_its_earlier_trials():
    earlier = [TrialRecord(Proposal(9, "good", {}, 0), "completed", [{"loss": 0.1}] * 10, 0, 0)]
    assert run(["bad"], earlier=earlier)[0].state == "stopped_early"


def test_previews_are_halved_only_against_previews_and_are_no_result():
    scores = TrialRecord(Proposal(9, "good", {}, 0), "completed", [{"loss": 0.1}] * 10, 0, 0)
    [alone] = run(["bad"], earlier=[scores], previews=4)
    assert (alone.previews, alone.has_result, alone.best_step) == (4, True, 4)
    # The steps after its previews are counted afresh, and halved like any others.
    assert (alone.state, len(alone.history)) == ("stopped_early", 4 + 2)
    target = replace(scores, proposal=replace(scores.proposal, role="target"), previews=4)
    assert run(["bad"], earlier=[target], previews=4)[0].state == "completed"  # Another method's.
    target = replace(target, proposal=replace(target.proposal, method="bad"))
    [beaten] = run(["bad"], earlier=[target], previews=4)
    assert (beaten.state, beaten.has_result, beaten.previews) == ("stopped_early", False, 2)


def test_the_next_trial_is_drawn_while_the_last_one_runs():
    events = []

    class Watched(Grid):
        def propose(self):
            events.append("asked")
            return super().propose()

        def learn(self, record):
            events.append("told")

    run(["good"] * 3, planner=Watched)
    assert events == ["asked", *["asked", "told"] * 3]


def test_a_trial_keeps_to_one_core():
    [record] = run(["good"])
    assert (record.metrics["threads"], record.metrics["sees_gpus"]) == (1, False)


@pytest.mark.slow
def test_short_trials_use_every_worker_and_reuse_it():
    records = run(["good"] * 40, workers=2)
    assert len({record.metrics["pid"] for record in records}) == 2


def test_a_spent_budget_still_gives_the_baseline_and_one_contender():
    records = run(["baseline", *["good"] * 50], workers=2, seconds=1e-6)
    assert [len(record.history) for record in records] == [10, 2]
    [previewed] = run(["good"], seconds=1e-6, previews=4)
    assert previewed.has_result


def test_a_step_that_outlasts_the_budget_is_cut_short():
    earlier = [TrialRecord(Proposal(9, "good", {}, 0), "completed", [{"loss": 0.1}], 0, 0)]
    records = run(["slow", "stuck"], workers=2, earlier=earlier, seconds=4)
    assert {(r.proposal.method, r.state, len(r.history)) for r in records} <= {
        ("slow", "stopped_early", 1)
    }


ON_ONE_GPU = """
import dataclasses, json, time, numpy, ray
from oos_search.ray_backend.tasks import map_on_workers
from oos_search.ray_backend.workers import Workers
from oos_search.search.sweeps.grid import Grid
from oos_search.search.trials import propose
from oos_search.tuning.controller import run_trials
from oos_search.tuning.trial import Step
from oos_trainers.methods.table import METHODS

@dataclasses.dataclass
class Reports:
    def steps(self, proposal):
        reserved = ray.get_runtime_context().get_assigned_resources()
        gpus = max((amount for name, amount in reserved.items() if "GPU" in name), default=0)
        yield Step({"loss": 0, "gpus": gpus}, ("a",), numpy.eye(1))

ray.init(num_cpus=2, num_gpus=1, include_dashboard=False)
names, gpus = ["fusion", "max", "knn", "cnn"], {}
proposals = [propose(n, METHODS[name](), 0) for n, name in enumerate(names)]
note = lambda record, _: gpus.update({record.proposal.method: record.metrics["gpus"]})
run_trials(Grid(proposals), Reports(), note, Workers(gpus=1), halving=False)
[gpus["screen"]] = map_on_workers(Workers(), lambda _: len(ray.get_gpu_ids()), [0])
print(json.dumps(gpus))
"""


@pytest.mark.slow
def test_only_a_trial_that_uses_a_gpu_reserves_one(tmp_path):
    require_loopback_only()
    printed = subprocess.check_output(
        [sys.executable, "-c", ON_ONE_GPU], env=marked(tmp_path, HOME=str(tmp_path)), timeout=200
    )
    gpus = json.loads(printed.splitlines()[-1])
    assert gpus == {"fusion": 0, "max": 1, "knn": 0, "cnn": 1, "screen": 0}


@pytest.mark.parametrize("mapper", [partial(map_on_workers, Workers(2)), map_here])
def test_calls_stop_when_their_time_is_up(mapper):
    assert list(mapper(abs, range(0, -5, -1))) == [0, 1, 2, 3, 4]
    assert list(mapper(abs, range(9), seconds=0)) == [0]
