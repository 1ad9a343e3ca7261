"""The manual's way from descriptions to a second opinion and the next version."""

import json
import re
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGTERM

import pandas as pd
import pytest
import requests

from oos_search.settings.search import SearchSettings
from tests.processes import OOS_SEARCH, wait_for
from tests.samples import ROOT
from tests.servers import HOST, answers, free_ports, running
from tests.teachers import LABEL_OF, chat_server, knowing

TRAFFIC = pd.read_csv(ROOT / "examples/bike_share_traffic.csv")


def test_from_descriptions_to_a_second_opinion_and_the_next_version(
    ray_running, cli, workspace, beside_examples, tmp_path
):
    page = (ROOT / "docs/teacher.md").read_text()
    with chat_server() as teacher:
        lines = re.findall(
            r"\$ oos-search (.*)", page.replace("http://localhost:11434/v1", teacher.url)
        )
        launch, serve, review, relaunch = map(shlex.split, lines)
        [first] = cli(*launch, "--trials=2", "--json")
        assert (first["teacher"]["written"], first["test"]) == (6 * 12 + 40, None)

        [port] = free_ports(1)
        url, command = (
            f"http://{HOST}:{port}",
            [*OOS_SEARCH, *serve, f"--port={port}", "--workspace", workspace],
        )
        with (
            running(command, tmp_path / "server.log", answers(f"{url}/health"), SIGTERM),
            ThreadPoolExecutor() as pool,
        ):

            def predict(*texts, **more):
                return requests.post(f"{url}/predict", json={"texts": texts, **more}).json()[
                    "predictions"
                ]

            assert (
                20
                <= [each["reason"] for each in predict(*TRAFFIC.text[:100], id="turn 7")].count(
                    "teacher"
                )
                <= 30
            )
            predict(*["how much is a day pass"] * 20)
            released, asked = threading.Event(), len(teacher.requests)
            teacher.reply = lambda prompt: released.wait(30) and knowing(prompt)
            slow = pool.submit(predict, *TRAFFIC.text[100:110])
            wait_for(lambda: len(teacher.requests) > asked, 10)
            assert predict("???") and not slow.done()
            released.set()
        logged = json.loads(Path("log.jsonl").read_text().splitlines()[0])
        assert (logged["id"], {"sure", "confidence"} < set(logged)) == ("turn 7", True)

        [found] = cli(*review, "--json")
    queue = pd.read_csv(found["queue"])
    assert queue.why[queue["sample"] == "chosen"].str.contains("The teacher says").mean() > 0.5
    known = {
        text: label if label in page + Path(launch[1]).read_text() else "oos"
        for text, label in LABEL_OF.items()
    }
    queue.assign(label=queue.text.map(known)).to_csv(found["queue"], index=False)
    [second] = cli(*relaunch, "--taught", found["taught"], "--trials=2", "--json")
    assert (second["model"]["version"], second["live"]["rows"], second["teacher"]["written"]) == (
        2,
        50,
        112,
    )
    assert second["teacher"]["taught"] > 50 and second["teacher"]["errors_alone"] < 0.1
    assert 'id="asked"' in Path(cli("report", second["search"]).strip()).read_text()


@pytest.mark.parametrize(
    ("name", "content", "n_rows"),
    [
        ("a.csv", "Intent;Description\npay;Wants to pay\nstop;Wants to stop\n", 0),
        (
            "a.csv",
            "text,label,description\nbill me,pay,Wants to pay\npay up,pay,\n,stop,Wants to stop\n",
            2,
        ),
        (
            "a.json",
            '[{"name": "pay", "description": "Wants to pay"}, '
            '{"name": "stop", "description": "Wants to stop"}, {"name": "idle"}]',
            0,
        ),
    ],
)
def test_descriptions_are_counted_apart_and_an_empty_intent_is_named(
    tmp_path, name, content, n_rows
):
    (path := tmp_path / name).write_text(content)
    data = (settings := SearchSettings(data=path)).input_files().data
    assert ([row.text for row in data.descriptions], len(data.examples)) == (
        ["Wants to pay", "Wants to stop"],
        n_rows,
    )
    assert settings.splits().classes == ("pay", "stop")
    assert ("'idle'" in str(data.notes)) == ("idle" in content)
