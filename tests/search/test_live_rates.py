"""A new user's first weeks: day one, two queues, a calibration, and one more search."""

import html
import re
import shlex
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import oos_search
from oos_search.settings.search import SearchSettings
from oos_trainers.calibration.live import live_rates
from oos_trainers.core.origins import Origin, Use, may
from tests.samples import EXAMPLE, ROOT, write_csv

MADE_UP = pd.read_csv(EXAMPLE).query("label != 'oos'")
REAL = pd.read_csv(ROOT / "examples" / "bike_share_traffic.csv")
TRAFFIC, SAMPLE = REAL[REAL.index % 3 > 0], REAL[::3]


@pytest.fixture(scope="module")
def weeks(launch, cli, workspace, tmp_path_factory):
    folder, steps = tmp_path_factory.mktemp("weeks"), SimpleNamespace(reviews=[], queued=[])
    data, traffic, steps.sample = (
        write_csv(folder / f"{name}.csv", rows.to_numpy())
        for name, rows in (("made up", MADE_UP), ("traffic", TRAFFIC), ("sample", SAMPLE))
    )
    steps.day_one = launch(data, name="weeks", trials=2)
    for _ in range(2):
        [review] = cli("review", "weeks", traffic, "--queue", 24, "--json")
        queue = pd.read_csv(review["queue"])
        queue.assign(label=queue.text.map(dict(REAL.to_numpy()))).to_csv(
            review["queue"], index=False
        )
        [command] = re.findall(
            r'<code id="command">(.*)</code>', Path(review["report"]).read_text()
        )
        steps.reviews.append(review)
        steps.queued += cli(*shlex.split(html.unescape(command))[1:], "--json")
    [steps.calibrated] = cli("calibrate", "weeks", steps.sample, "--max-frr", 0.15, "--json")
    steps.last = launch(data, name="weeks", trials=2)
    steps.data = data
    return steps


def true_rates(path):
    model = oos_search.load(path)
    return model.score(SAMPLE.text, SAMPLE.label).rates(model.threshold)


def test_day_one_claims_nothing_of_live_traffic(weeks):
    assert weeks.day_one.live is None
    assert any("not known until" in action for action in weeks.reviews[0]["actions"])


def test_the_printed_command_makes_the_next_version_and_earlier_labels_stay(weeks):
    models = [
        (each["model"]["name"], each["model"]["version"], each["model"]["promoted"])
        for each in weeks.queued
    ]
    assert models == [("weeks", 2, True), ("weeks", 3, True)]
    assert [each["live"]["rows"] for each in weeks.queued] == [24, 48]
    assert "rows of live traffic" in weeks.queued[1]["model"]["reason"]


def test_queues_lower_the_true_errors_and_their_intervals_hold_the_true_frr(weeks):
    before, after = (
        true_rates(weeks.day_one.model.path),
        true_rates(weeks.queued[1]["model"]["path"]),
    )
    assert after.frr < before.frr
    low, high = weeks.queued[1]["live"]["intervals"]["frr"]
    assert low <= after.frr <= high < low + 0.6


def test_calibrate_gives_both_rates_and_refuses_a_queue(weeks, cli, tmp_path):
    assert {rate["on"] for rate in weeks.calibrated["after"].values()} == {"live traffic"}
    assert weeks.calibrated["before"].keys() == {"far", "frr", "answered_share", "precision"}
    queue = weeks.reviews[0]["queue"]
    pd.read_csv(queue).drop(columns=["suggestion", "why"]).to_csv(trimmed := tmp_path / "q.csv")
    for file in (queue, trimmed):
        assert "no fair sample" in cli("calibrate", "weeks", file, "--max-frr", 0.1, exit_code=2)


def test_the_folder_of_a_review_holds_no_table_but_its_queue(weeks, workspace):
    folder = Path(weeks.reviews[0]["queue"]).parent
    settings = SearchSettings(data=weeks.data, reviewed=folder, workspace=workspace)
    assert len(settings.with_queues(settings.splits()).reviewed) == 24


def test_rows_that_came_in_no_queue_do_not_move_the_live_rates(weeks):
    fitted = oos_search.load(weeks.queued[1]["model"]["path"]).fitted
    origins = fitted.left_out.origins.copy()
    origins[np.flatnonzero(may(Use.LIVE, origins))[:20]] = Origin.FIX
    assert (
        live_rates(replace(fitted, left_out=replace(fitted.left_out, origins=origins))).rows == 28
    )


def test_a_launch_leads_with_the_two_figures_in_twenty_lines(weeks, cli):
    printed = cli("status", weeks.queued[1]["search"])
    assert (
        len(printed.splitlines())
        <= 20
        < len(cli("status", weeks.queued[1]["search"], "--verbose").splitlines())
    )
    assert re.search(r"live traffic.*\n.* get an answer.\n.* of those answers are right", printed)
    assert not any("Add some" in warning for warning in weeks.queued[1]["warnings"])


def test_a_named_precision_carries_over_and_the_gate_keeps_it(launch, cli, tmp_path):
    data, options = (
        write_csv(tmp_path / "log.csv", REAL.to_numpy()),
        {"name": "router", "trials": 2, "data_is_traffic": True},
    )
    plain = launch(data, **options).live
    [named] = cli("calibrate", "router", "--min-precision", 0.9, "--json")
    assert (
        named["precision_point"]["is_held"]
        and named["after"]["precision"]["value"] >= 0.9 > plain.precision
    )
    assert launch(data, **options).precision_point.least == 0.9
    assert "--min-precision 0.9" in launch(data, no_carry_over=True, **options).model.reason


def test_a_new_class_has_the_traffic_scored_again(weeks, cli, tmp_path):
    reference, old = "models:/weeks/3", oos_search.load(weeks.queued[1]["model"]["path"])
    rows = [(text, "weather") for text in TRAFFIC.text[TRAFFIC.label == "oos"][:12]]
    [added] = cli("add-class", reference, write_csv(tmp_path / "new.csv", rows), "--json")
    new = oos_search.load(added["model"]["path"])
    assert (new.fitted.left_out.traffic.best_class == len(old.classes)).sum() >= 5


def test_the_named_rate_and_its_real_rows_carry_over(weeks, launch, cli):
    point = weeks.last.operating_point
    assert (point.most, point.basis, point.is_live) == (0.15, "calibration", True)
    assert point.rows == weeks.calibrated["operating_point"]["rows"]
    assert true_rates(weeks.last.model.path).frr <= 0.15

    plain = write_csv(weeks.data.with_name("plain.csv"), [("a rude reply", "oos")])
    flags = {"no_carry_over": True, "max_frr": 0.15, "reviewed": plain}
    afresh = launch(weeks.data, name="weeks", trials=2, **flags)
    assert (afresh.live, afresh.model.promoted) == (None, False)
    assert "only on texts like the data file's" in str(afresh.operating_point)
    [review] = cli("review", "weeks", weeks.sample, "--json")
    assert f"--reviewed {plain} --reviewed" in review["command"]
