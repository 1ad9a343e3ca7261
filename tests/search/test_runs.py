"""The copy of a journal in MLflow, after the copying was cut short."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from queue import Queue
from threading import Timer
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import make_url

from oos_search.lifecycle import runner
from oos_search.process.progress import Progress
from oos_search.results import SearchResult, TrialCounts
from oos_search.settings.request import write_request
from oos_search.settings.search import SearchSettings
from oos_search.tracking import copier
from oos_search.tracking.runs import Runs
from oos_search.tracking.store import Store
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import Proposal, Step, TrialRecord
from oos_search.workspace import records
from oos_search.workspace.layout import Workspace
from oos_trainers.errors import InputError, OutageError
from tests.processes import wait_for
from tests.samples import EXAMPLE, SPLITS
from tests.servers import free_ports


@pytest.fixture
def folder(workspace, request):
    folder = Workspace(workspace).new_search(request.node.name[:40])
    folder.key_file.write_text(folder.id)
    return folder


def new_runs(folder):
    return Runs(Store(folder.workspace), folder, SearchSettings(data="copies.csv"))


def finish_trial(folder, started, loss):
    record = TrialRecord(
        Proposal(0, "max", {}, 0),
        "completed",
        [{"loss": loss, "eer": loss}],
        started,
        9,
        tags={"dimensions": "1"},
    )
    Journal(folder.trials).add(record, [Step(record.metrics, ("a",), np.eye(1), None)])


def test_a_half_logged_run_is_completed_not_repeated(folder, client, children):
    finish_trial(folder, started=1, loss=0.5)
    (first := new_runs(folder)).sync()
    client.update_run(first.run_id(0), status="RUNNING")
    new_runs(folder).sync()
    [run] = children(first.parent_id)
    assert (run.info.run_id, run.info.status) == (first.run_id(0), "FINISHED")


def test_a_trial_that_was_lost_and_run_again_replaces_its_run(folder, children):
    for started, loss in ((1, 0.5), (2, 0.25)):
        finish_trial(folder, started, loss)
        (runs := new_runs(folder)).sync()
    assert [run.data.metrics["loss"] for run in children(runs.parent_id)] == [0.25]


def test_the_secrets_of_a_data_url_are_not_logged(folder, client):
    settings = SearchSettings(data="https://me:secret@127.0.0.1/rows.csv?sig=a.secret")
    run = client.get_run(Runs(Store(folder.workspace), folder, settings).parent_id)
    assert run.data.params["data"] == "https://127.0.0.1/rows.csv"
    assert settings.model_name == "rows"


@pytest.fixture
def race(tmp_path, monkeypatch):
    """Two launches of one id. The winner is running, and ends as `winner_ends` is told to."""
    folder, ending, advanced = Workspace(tmp_path).new_search("raced"), Queue(), []

    def advance(folder, settings, progress, detach):
        advanced.append(settings.trials)
        if len(advanced) == 1 and (error := ending.get(timeout=30)):
            raise error
        counts, objective = TrialCounts(**Journal(folder.trials).counts()), settings.objective
        result = SearchResult(
            search=folder.id, state="finished", objective=objective, trials=counts
        )
        records.write(folder.result, result)

    def start(trials, splits, progress):
        settings = SearchSettings(data=EXAMPLE, id=folder.id, workspace=tmp_path, trials=trials)
        return runner.start(settings, splits, progress, detach=False)

    def files():
        return [path.read_bytes() for path in (folder.key_file, folder.splits, folder.request)]

    monkeypatch.setattr(runner, "_advance", advance)
    progress = Progress(quiet=True)
    with ThreadPoolExecutor(1) as thread:
        winner = thread.submit(start, 2, SPLITS, Progress(quiet=True))
        wait_for(lambda: advanced)
        yield SimpleNamespace(
            folder=folder,
            winner=winner,
            winner_ends=ending.put,
            lose=partial(start, 3, replace(SPLITS, rows=SPLITS.rows[::2]), progress),
            warnings=progress.warnings,
            advanced=advanced,
            files=files,
            winners_files=files(),
        )
        ending.put(None)


def test_a_launch_that_loses_the_race_for_an_id_spares_the_winners_files(race):
    with pytest.raises(InputError, match="is running"):
        race.lose()
    assert race.files() == race.winners_files


def test_a_launch_that_loses_to_a_finished_search_repeats_it(race):
    race.winner_ends(None)
    assert race.winner.result() == race.lose()
    assert (race.files(), race.advanced) == (race.winners_files, [2])
    assert "keeps the settings" in race.warnings[0]


def test_a_loser_with_bad_input_does_not_remove_a_search_that_has_no_trials_yet(race):
    race.winner_ends(OutageError("down"))
    race.winner.exception()
    settings = SearchSettings(data=EXAMPLE, id="raced", workspace=race.folder.workspace.root)
    with pytest.raises(InputError, match="Add --cluster"):
        runner.start(settings, SPLITS, Progress(quiet=True), detach=True)
    assert race.files() == race.winners_files


def test_a_waiting_launch_takes_over_an_id_that_is_freed(race):
    Timer(0.3, race.winner_ends, [InputError("misspelt")]).start()
    assert race.lose().state == "finished"
    assert isinstance(race.winner.exception(), InputError)
    assert race.advanced == [2, 3]
    assert not set(race.files()) & set(race.winners_files)
    assert list(race.folder.path.parent.iterdir()) == [race.folder.path]


def test_a_search_that_finishes_while_resume_waits_is_not_run_again(race):
    Timer(0.3, race.winner_ends, [None]).start()
    assert runner.resume(race.folder, Progress(quiet=True)) == race.winner.result()
    assert race.advanced == [2]


def test_a_result_that_only_the_store_has_is_fetched(searched, cli, workspace):
    folder = Workspace(workspace).search(searched.search)
    for path in (folder.result, folder.outcome):
        path.unlink()
    [result] = cli("resume", searched.search, "--json")
    assert result == searched.model_dump(mode="json")
    assert not folder.outcome.exists()


def test_a_dead_server_is_a_failure_that_a_batch_job_retries(cli, impatient):
    uri = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert "Cannot use the MLflow" in cli("launch", EXAMPLE, "--tracking-uri", uri, exit_code=1)


def test_the_database_is_where_the_workspace_is(tmp_path):
    workspace = Workspace(tmp_path / "why? 100%20")
    assert make_url(workspace.database_uri).database == str(workspace.database)


def test_another_process_copies_every_trial_of_a_long_search(folder, children, monkeypatch):
    monkeypatch.setattr(copier, "WORTH_STARTING_TRIALS", 1)
    write_request(folder, SearchSettings(data="copies.csv"))
    finish_trial(folder, started=1, loss=0.5)
    with copier.copying_trials(folder, ()):
        wait_for(folder.log.exists)  # It has started, but its imports have not ended.
    assert [run.info.status for run in children(new_runs(folder).parent_id)] == ["FINISHED"]
