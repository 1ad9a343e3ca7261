"""The MLflow UI and the report, in a real browser."""

import csv
import json
import re
import shutil
from pathlib import Path
from signal import SIGTERM
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import OOS_SEARCH, marked, started_by
from tests.samples import FORMULA, MARKUP
from tests.servers import HOST, answers, free_ports, running

expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1280, "height": 1000})


@pytest.fixture(scope="module")
def report(rivals, cli):
    return Path(cli("report", rivals.full.search, "--json")[0]["path"])


def test_the_report_opens_alone_and_keeps_text_as_text(report, rivals, page, client):
    events, requested = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: events.append(happening))
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())

    assert (events, requested) == ([], [report.as_uri()])
    assert page.locator("script").count() == 0
    assert page.locator("figure > svg").count() == 5
    assert page.inner_text("#verdict").startswith(f"{rivals.full.best.method} won")
    for kind in ("text", "label"):
        assert {MARKUP, FORMULA} <= set(page.locator(f"td.{kind}").all_inner_texts())
    assert "report.html" in [file.path for file in client.list_artifacts(rivals.full.run_id)]


def test_labels_stay_text_in_pictures_and_tables(report):
    pictures, tables = (list(report.parents[1].rglob(kind)) for kind in ("*.svg", "*.csv"))
    assert pictures and tables
    for picture in map(ElementTree.parse, pictures):
        assert {MARKUP, FORMULA} <= {element.text for element in picture.iter()}
        assert not [element for element in picture.iter() if element.tag.endswith("script")]
    for table in tables:
        cells = [cell for row in csv.reader(table.read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@", "<"))]


def test_runs_of_all_methods_have_the_same_keys(rivals, children, client):
    runs = children(rivals.full.run_id)
    assert len({run.data.params["method"] for run in runs}) == 3
    assert len({(frozenset(run.data.params), frozenset(run.data.metrics)) for run in runs}) == 1
    assert [run.info.run_id for run in runs if "winner" in run.data.tags] == [
        rivals.full.best.run_id
    ]
    full, eighth = (
        {
            each.tags[0].value: each.dataset.digest
            for each in client.get_run(run).inputs.dataset_inputs
        }
        for run in (rivals.full.run_id, rivals.eighth.run_id)
    )
    assert full["validation"] == eighth["validation"]
    assert full["training"] != eighth["training"]


def test_the_ui_compares_three_encodings_and_previews_one(
    searched, children, page, workspace, tmp_path
):
    runs = [run.info for run in children(searched.run_id)[1:4]]
    [port] = free_ports(1)
    url, experiment = f"http://{HOST}:{port}", runs[0].experiment_id
    command = [*OOS_SEARCH, "ui", "--workspace", workspace, f"--port={port}"]
    with running(command, tmp_path / "log", answers(url), SIGTERM, env=marked(tmp_path)):
        ids = json.dumps([run.run_id for run in runs])
        page.goto(f'{url}/#/compare-runs?runs={ids}&experiments=["{experiment}"]')
        for run in runs:
            assert re.fullmatch(r"\d+ random-encoding N=\d+", run.run_name)
            expect(page.get_by_text(run.run_name).first).to_be_visible()
        expect(page.locator(".js-plotly-plot").first).to_be_visible()

        page.goto(f"{url}/#/experiments/{experiment}/runs/{runs[0].run_id}/artifacts/encoding.svg")
        page.wait_for_function("[...document.images].some(image => image.naturalWidth > 1000)")
    assert not started_by(tmp_path)
