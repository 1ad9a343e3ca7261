"""From a model's traffic to a better model."""

import csv
import json
import stat
import subprocess
from collections import Counter
from contextlib import chdir
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, strategies
from sklearn.metrics import classification_report

import oos_trainers
from oos_search.data.queues import QUEUE, QUEUE_COLUMNS, read_queue
from oos_search.data.reading import Reader
from oos_search.data.spreadsheet import guarded, unguarded, write_table
from oos_search.data.traffic import read_traffic
from oos_search.lifecycle.runner import unchanged_search
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.core.origins import Origin, Use, may
from oos_trainers.core.rows import labels_of, texts_of, with_origin
from oos_trainers.core.text import twin_digests
from oos_trainers.model.prediction import Prediction
from oos_trainers.model_selection.splits import Splits
from oos_trainers.serving.served_model import Answers, ModelIdentity
from oos_trainers.serving.traffic_log import TrafficLog
from tests.manifests import nightly_command, pod_environment
from tests.manual import commands
from tests.processes import marked
from tests.samples import EXAMPLE, ROOT, SPLITS, write_csv

PAGE = ROOT / "docs" / "learning-from-traffic.md"
TRAFFIC = ROOT / "examples" / "bike_share_traffic.csv"


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(queue, filled, label_of, delimiter=","):
    with filled.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, QUEUE_COLUMNS, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(row | {"label": label_of(row["text"])} for row in table(queue))
    return filled


@pytest.fixture(scope="module")
def walked(ray_running, cli, tmp_path_factory):
    """Runs the manual's page, and fills the queue where a person would."""
    folder, printed = tmp_path_factory.mktemp("loop"), {}
    (folder / "examples").symlink_to(EXAMPLE.parent)
    truth = {row["text"]: row["label"] for row in table(TRAFFIC)}
    with chdir(folder):
        for arguments in commands(PAGE):
            if "--reviewed" in arguments:
                fill(queue := Path("review/queue.csv"), folder / "filled.csv", truth.get)
                (folder / "filled.csv").replace(queue)
            [printed[arguments[0]]] = cli(*arguments, "--json")[:1]
    return SimpleNamespace(
        folder=folder, **{key.replace("-", "_"): printed[key] for key in printed}
    )


def test_the_manuals_loop_ships_a_better_model(walked, client):
    review, queue = walked.review, table(walked.folder / walked.review["queue"])
    assert (review["rows"], len(queue), list(queue[0])) == (
        len(table(TRAFFIC)),
        50,
        [*QUEUE_COLUMNS],
    )
    assert review["drift"]["alarm"]
    keywords = {word for topic in review["topics"] for word in topic["keywords"]}
    assert keywords.isdisjoint(["the", "a", "i", "my", "do"])
    helmets = [row["suggestion"] for row in queue if row["label"] == "borrow_helmet"]
    assert any("helmet" in suggestion for suggestion in helmets)
    assert "need an intent" in review["actions"][0]
    assert "helmet" in [word for topic in review["topics"][:3] for word in topic["keywords"]]
    assert not client.list_artifacts(review["run_id"])
    assert stat.S_IMODE((walked.folder / review["report"]).stat().st_mode) == 0o600
    assert (walked.launch["model"]["version"], walked.launch["model"]["promoted"]) == (2, True)
    assert len(walked.compare["fixed"]) > 3 * len(walked.compare["broken"])
    assert walked.compare["by_class"]["borrow_helmet"]["fixed"] > 5


def test_reviewed_rows_are_learnt_and_enter_no_plain_rate(walked):
    fitted = oos_trainers.load(walked.launch["model"]["path"]).fitted
    reviewed = twin_digests(
        unguarded(row["text"]) for row in table(walked.folder / "review/queue.csv")
    )
    assert set(reviewed) == set(fitted.left_out.keys[may(Use.LIVE, fitted.left_out.origins)])
    assert walked.launch["validation"]["oos_rows"] == labels_of(SPLITS.validation).count(None)
    assert walked.launch["live"]["rows"] == 50
    assert walked.launch["test"]["rows"] == len(SPLITS.test)


def test_a_filled_queue_is_not_written_over_and_drift_can_fail_a_job(walked, cli):
    first = "models:/bike_loop/1"
    assert "would be lost" in cli(
        "review", first, TRAFFIC, "-o", walked.folder / "review", exit_code=2
    )
    assert "further out of scope" in cli("review", first, TRAFFIC, "--fail-on-drift", exit_code=1)


def test_traffic_stays_private_unless_its_upload_is_asked_for(walked, cli, client, workspace):
    [review] = cli("review", "bike_loop", TRAFFIC, "--upload-texts", "--json")
    assert {file.path for file in client.list_artifacts(review["run_id"])} == {QUEUE, "review.html"}
    space = Workspace(workspace)
    search, run = space.search(walked.launch["search"]), walked.launch["run_id"]
    for path in (Path(review["queue"]), search.splits, space.models / run, space.artifacts / run):
        assert not path.stat().st_mode & 0o077


def test_nothing_new_means_no_new_search(walked, cli):
    [arguments] = [each for each in commands(PAGE) if "--reviewed" in each]
    with chdir(walked.folder):
        assert cli(*arguments, "--if-changed", "--json")[0]["search"] == walked.launch["search"]
    settings = SearchSettings(data=EXAMPLE, name="bike_loop", if_changed=True)
    assert unchanged_search(settings, settings.splits()) is None


def test_figures_by_class_and_tables_of_errors_and_answers(walked, cli, tmp_path):
    errors, answers = tmp_path / "errors.csv", tmp_path / "answers.csv"
    [figures] = cli("evaluate", "bike_loop", TRAFFIC, "--errors", errors, "--json")
    cli("predict", "bike_loop", "--file", TRAFFIC, "-o", answers)
    labels, given_labels = ([row["label"] for row in table(each)] for each in (TRAFFIC, answers))
    assert len(table(errors)) == np.not_equal(labels, given_labels).sum()
    expected = classification_report(labels, given_labels, output_dict=True, zero_division=0)
    for name, found in figures["by_class"].items():
        keys = "support", "precision", "recall", "f1-score"
        assert list(found.values()) == pytest.approx([expected[name][key] for key in keys])


@given(strategies.text("=+-@' 01/eE.,\"\nтx"))
@example("=1+1")
def test_a_text_comes_back_from_a_spreadsheet_as_it_was(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("text", ["007", "1/2", "1e5", "TRUE", "March 3", "10:30 pm", "#N/A"])
def test_what_a_spreadsheet_would_convert_is_guarded(text):
    assert guarded(text) == f"'{text}"
    assert guarded(f"about {text} or so") == f"about {text} or so"


def test_a_queue_is_read_as_a_person_fills_it(tmp_path):
    labels = {
        "=1+1": "oos",
        "skipped": "",
        "how dear": "pricign",
        "hi": "greet",
        "flat tire on 2281": "OOS",
    }
    write_table(
        str(queue := tmp_path / "queue.csv"), QUEUE_COLUMNS, [(t, *[""] * 5) for t in labels]
    )
    (tmp_path / "filled").mkdir()
    fill(queue, tmp_path / "filled/a.csv", lambda text: labels[unguarded(text)], delimiter=";")
    settings = SearchSettings(data=EXAMPLE, reviewed=[tmp_path / "filled", f"{tmp_path}/none/"])
    splits = settings.with_queues(settings.splits())
    assert "cannot set its threshold" in splits.warnings[-1]
    assert {row.text: row.label for row in splits.reviewed} == {
        "=1+1": None,
        "how dear": "pricign",
        "hi": "greet",
        "flat tire on 2281": None,
    }
    assert "flat tire on 2281" not in texts_of(splits.train + splits.validation + splits.test)
    [slip] = [warning for warning in splits.warnings if "one slip" in warning]
    assert "'pricign' is one slip away from 'pricing'" in slip


@pytest.mark.parametrize("column", ["text", "label", "sample"])
def test_a_sorted_queue_is_read_as_the_unsorted_one(walked, workspace, tmp_path, column):
    with (queue := walked.folder / "review/queue.csv").open(
        encoding="utf-8-sig", newline=""
    ) as file:
        rows = sorted(csv.reader(file), key=itemgetter(QUEUE_COLUMNS.index(column)))
    with (tmp_path / "sorted.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Week 9"], *rows])
    first, second = (
        read_queue(Reader(), str(each), Workspace(workspace))
        for each in (queue, tmp_path / "sorted.csv")
    )
    assert Counter(row.origin for row in second.rows) == {Origin.CHOSEN: 25, Origin.DRAWN: 25}
    assert (set(first.rows), first.review) == (set(second.rows), second.review)


def test_rows_that_a_person_picked_from_a_queue_are_no_fair_sample(walked, workspace, tmp_path):
    rows = table(walked.folder / "review/queue.csv")
    write_table(
        str(part := tmp_path / "part.csv"),
        QUEUE_COLUMNS,
        [[*map(unguarded, row.values())] for row in rows if row["label"] != "oos"][:20],
    )
    settings = SearchSettings(data=EXAMPLE, reviewed=part, workspace=workspace)
    splits = settings.with_queues(settings.splits())
    assert [row.origin for row in splits.reviewed] == [Origin.CHOSEN] * 20
    assert splits.has_live_estimate


def test_a_plain_file_beside_a_queue_teaches_and_does_not_measure(walked, workspace, tmp_path):
    queue = walked.folder / "review/queue.csv"
    corrected = table(queue)[0]["text"]
    plain = write_csv(tmp_path / "more.csv", [("a rude reply", "oos"), (corrected, "pricing")])
    settings = SearchSettings(data=EXAMPLE, reviewed=[queue, plain], workspace=workspace)
    splits = settings.with_queues(settings.splits())
    assert (len(splits.reviewed), [r.text for r in splits.rows if r.origin is Origin.FIX]) == (
        51,
        ["a rude reply"],
    )


def test_calibration_rows_that_became_test_rows_set_no_rate():
    settings = SearchSettings(data=EXAMPLE)
    champion = Splits(with_origin(Origin.SAMPLE, settings.splits().test))
    splits = settings.with_queues(settings.splits(), champion)
    assert (splits.calibration, "set no rate" in splits.warnings[-1]) == ([], True)


def response(*texts):
    return Answers(ModelIdentity("m", 1), [Prediction(t, None, True, 1, 0, []) for t in texts])


def test_the_log_is_private_rotates_and_survives_half_a_line(tmp_path, monkeypatch):
    log = TrafficLog(str(path := tmp_path / "logs" / "traffic.jsonl"))
    log.append(response("one\u2028text", "два"))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.write_bytes(path.read_bytes() + b'{"time": "cut sh')
    log.append(response("three"))
    monkeypatch.setattr("oos_trainers.serving.traffic_log.ROTATION_BYTES", 10)
    log.append(response("four"))
    texts, [warning] = read_traffic(Reader(), str(path.parent))
    assert texts == ["four", "one\u2028text", "два", "three"]
    assert warning.endswith("line 3.")


def test_a_log_that_cannot_be_written_only_warns(tmp_path, caplog):
    log = TrafficLog(str(tmp_path))
    log.append(response("one"))
    log.append(response("two"))
    assert len(caplog.records) == 1


def test_a_log_in_an_object_store_is_written_in_pieces():
    log = TrafficLog("memory://bucket/logs/traffic.jsonl")
    for text in ("one", "two"):
        log.append(response(text))
        log.upload()
    assert sorted(read_traffic(Reader(), "memory://bucket/logs/")[0]) == ["one", "two"]


def test_the_default_model_takes_a_class_and_keeps_its_named_rate(walked, cli, workspace, tmp_path):
    rows = [(row["text"], row["label"]) for row in table(TRAFFIC)]
    helmets = [row for row in rows if row[1] == "borrow_helmet"]
    fresh = write_csv(tmp_path / "fresh.csv", [row for row in rows if row[1] == "oos"])
    [named] = cli("calibrate", "models:/bike_loop/1", fresh, "--max-far", 0.2, "--json")
    reference = f"models:/bike_loop/{named['model']['version']}"
    [added] = cli("add-class", reference, write_csv(tmp_path / "new.csv", helmets[::2]), "--json")
    model = oos_trainers.load(added["model"]["path"])
    assert model.score(*zip(*helmets[1::2], strict=True)).mislabelled.mean() < 0.2
    assert added["after"]["iser"] < added["before"]["iser"] + 0.03
    assert (added["operating_point"]["basis"], added["warnings"]) == ("calibration", [])
    assert cli("evaluate", added["model"]["path"], fresh, "--json")[0]["far"] <= 0.2


@pytest.mark.slow
def test_the_nightly_job_searches_only_when_there_are_new_labels(tmp_path):
    settings = pod_environment("nightly", tmp_path / "workspace", "trials: 2", tmp_path)
    settings |= {"OOS_PRESET": "fast", "OOS_TRAFFIC": str(tmp_path / "a bucket")}
    del settings["MLFLOW_TRACKING_URI"]

    def night(name):
        environment = marked(tmp_path, **settings | {"OOS_ID": name})
        return json.loads(subprocess.check_output(nightly_command(), env=environment))

    assert night("first")["search"] == "first"
    truth = {row["text"]: row["label"] for row in table(TRAFFIC)}
    TrafficLog(f"{settings['OOS_TRAFFIC']}/logs/traffic.jsonl").append(response(*truth))
    assert night("second")["search"] == "first"
    queue = tmp_path / "a bucket/queues/second/queue.csv"
    fill(queue, tmp_path / "filled.csv", truth.get).replace(queue)
    third = night("third")
    assert (third["search"], third["live"]["rows"]) == ("third", 50)
    assert night("fourth")["search"] == "third"
