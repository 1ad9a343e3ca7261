"""A customer asks for a text to be removed."""

import json

import pytest
from click.testing import CliRunner

import oos_search
from oos_search.cli import main
from oos_search.commands.forget import Forgetting
from oos_search.data.traces import Traces
from oos_search.tracking.store import Store
from oos_search.workspace.layout import Workspace
from oos_trainers.core.rows import Example, texts_of
from tests.samples import SPLITS, write_csv, write_examples

SECRET = 'I am Zoë Quixley & my "card" ends in 4711,\nplease refund my ride of last Tuesday'


def holding(root):
    return [
        path
        for path in root.rglob("*")
        if path.is_file() and b"quixley" in path.read_bytes().lower()
    ]


def test_a_text_is_forgotten_even_if_the_command_is_killed(ray_running, tmp_path):
    def run(*words, exit_code=0):
        result = CliRunner().invoke(main, [*map(str, words), "--json", f"--workspace={space}"])
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout)

    space, rows = tmp_path / "space", [*SPLITS.train[::3], Example(SECRET, "refund_request")]
    launch = "launch", write_examples(tmp_path / "bot.csv", rows), "--preset=fast", "--trials=2"
    run(*launch)
    wrong = write_csv(tmp_path / "must.csv", [(SECRET, "pricing")])
    run(*launch, f"--must-pass={wrong}", exit_code=1)
    traffic = [(text, "") for text in (f"Hello! {SECRET} Soon?", *texts_of(SPLITS.test[:9]))]
    queue = run("review", "bot", write_csv(tmp_path / "log.csv", traffic), "--upload-texts")[
        "queue"
    ]
    before = holding(space)
    assert not run("forget", "bot", SECRET)["done"] and holding(space) == before

    for _ in range(2):  # As if it were killed after each of its first steps.
        Forgetting(Store(Workspace(space)), "bot", [SECRET])._steps[0].do()
    result = run("forget", "bot", SECRET, "--yes")
    assert (holding(space), result["champion"]) == ([], 3)
    assert SPLITS.test[0].text in (space / queue).read_text()
    model = oos_search.load("bot", workspace=space)
    assert model.predict(["my bike will not unlock"])[0].label == "unlock_problem"
    run("calibrate", "bot", "--max-frr=0.2")
    assert run("rollback", "bot")["version"] == 3

    assert any("told to forget" in each for each in run(*launch)["warnings"])
    assert holding(space) == []


@pytest.mark.parametrize(
    ("content", "is_found"),
    [
        (json.dumps(SECRET), True),
        (repr(SECRET[:60]), True),
        ("I am Zo&euml; Quixley &amp; my &#34;card&#34; ends in 4711,<wbr> please refund", True),
        ("I am Zoë", False),
    ],
)
def test_a_text_is_found_however_it_is_quoted(content, is_found):
    assert Traces([SECRET]).are_in(content) == is_found
