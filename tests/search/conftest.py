import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import oos_search
from oos_search.cli import main
from oos_search.ray_backend.local import running_ray
from oos_search.tracking.store import Store
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import Example
from tests.samples import EXAMPLE, FORMULA, MARKUP, SPLITS, write_examples


@pytest.fixture(scope="session")
def ray_running():
    """One Ray for all the searches of this process, as starting it takes seconds."""
    with running_ray(cpus=2):
        yield


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("a workspace")


@pytest.fixture(scope="session")
def client(workspace):
    return Store(Workspace(workspace)).client


@pytest.fixture(scope="session")
def launch(ray_running, workspace):
    def launch(data=EXAMPLE, **options):
        return oos_search.launch(data, workspace=workspace, **{"preset": "fast", **options})

    return launch


@pytest.fixture(scope="session")
def searched(launch):
    """A finished search, whose model is the champion of `bikes`."""
    return launch(name="bikes", method="random-encoding", trials=6, no_refit=True)


@pytest.fixture(scope="session")
def rivals(launch, tmp_path_factory):
    """Three searches of one name, on an eighth of the rows, all, and another eighth.

    Two labels and two texts in them would run if they were not kept as text.
    """
    folder, renamed = tmp_path_factory.mktemp("rivals"), {"pricing": MARKUP, "lost_item": FORMULA}
    train, validation = (
        [Example(row.text, renamed.get(row.label, row.label)) for row in rows]
        for rows in (SPLITS.train, SPLITS.validation + SPLITS.test)
    )
    test = [*validation[::9], Example(MARKUP, FORMULA), Example(FORMULA, MARKUP)]
    files = {
        "validation": write_examples(folder / "validation.csv", validation),
        "test": write_examples(folder / "test.csv", test),
    }

    def search(rows, method, trials):
        data = write_examples(folder / "rivals.csv", rows)
        return launch(data, method=method, trials=trials, **files)

    return SimpleNamespace(
        validation=validation,
        first=search(train[::8], "kernel-ridge", 2),
        full=search(train, ["kernel-ridge", "random-encoding"], 6),
        eighth=search(train[1::8], "kernel-ridge", 2),
    )


@pytest.fixture(scope="session")
def cli(workspace):
    """Runs a command in the shared workspace."""

    def cli(*arguments, exit_code=0):
        arguments = [*map(str, arguments), "--workspace", str(workspace)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        if "--json" in arguments:
            return [json.loads(line) for line in result.stdout.splitlines()]
        return result.stderr if exit_code else result.stdout

    return cli


@pytest.fixture(scope="session")
def children(client):
    """The trials' runs of a search, by trial number."""

    def children(parent_id, client=client):
        experiment = client.get_run(parent_id).info.experiment_id
        runs = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{parent_id}'")
        return sorted(runs, key=lambda run: int(run.data.tags["trial"]))

    return children


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    """An empty working folder, in which the manual's paths lead somewhere."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(EXAMPLE.parent)


@pytest.fixture
def impatient(monkeypatch):
    """An outage is retried once."""
    monkeypatch.setattr("oos_trainers.core.retries.BRIEFLY", 1.2)
