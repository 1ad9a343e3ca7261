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

from oos_search.search.trials import TrainingTask
from oos_search.tracking.links import escaped
from oos_search.tuning.artifacts import add_encoding_picture, write_artifacts
from oos_search.tuning.trial import Proposal, TrialRecord
from tests.processes import OOS_SEARCH, marked, started_by, wait_for
from tests.samples import EXAMPLE, FORMULA, MARKUP, toy_problem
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
    assert f"{round(100 * rivals.full.test.answered_share)} % (" in page.inner_text("#verdict")
    assert "As more intents are unknown" in page.inner_text("body")
    assert "on live messages are not known" in page.inner_text("#verdict")
    compared = page.locator("#comparisons th[scope=row]").all_inner_texts()
    assert compared == ["softmax (baseline)", "kernel-ridge", "random-encoding"]
    for kind in ("text", "label"):
        assert {MARKUP, FORMULA} <= set(page.locator(f"td.{kind}").all_inner_texts())
    assert "report.html" in [file.path for file in client.list_artifacts(rivals.full.run_id)]


LAYOUT_FAULTS = """() => {
    const faults = [], width = document.documentElement.clientWidth;
    for (const element of document.body.querySelectorAll("*")) {
        const box = element.getBoundingClientRect();
        const hasText = [...element.childNodes].some(n => n.nodeType == 3 && n.data.trim());
        if (!hasText || !box.width) continue;
        const frame = element.ownerSVGElement?.getBoundingClientRect() ?? {left: 0, right: width};
        const size = parseFloat(getComputedStyle(element).fontSize);
        const matrix = element.getScreenCTM?.() ?? {a: 1, b: 0};
        const isSmall = size * Math.hypot(matrix.a, matrix.b) < 11;
        const isClipped = box.left < frame.left - 1 || box.right > frame.right + 1
            || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
        if (isSmall || isClipped) faults.push(element.textContent);
    }
    return document.documentElement.scrollWidth > width ? [...faults, "the page"] : faults;
}"""


@pytest.fixture(scope="module")
def review(rivals, cli):
    return Path(cli("review", "rivals", EXAMPLE, "--json")[0]["report"])


@pytest.mark.parametrize("width", [390, 1280])
def test_no_text_of_a_page_is_clipped_or_tiny(width, report, review, page):
    page.set_viewport_size({"width": width, "height": 900})
    for path in (report, review):
        page.goto(path.as_uri())
        assert page.evaluate(LAYOUT_FAULTS) == []
        assert page.locator("script").count() == 0


def with_results(runs):
    return [run for run in runs if "preview_eer" not in run.data.metrics]


def test_runs_and_versions_say_who_won(rivals, children, client):
    result, parent = rivals.full, client.get_run(rivals.full.run_id)
    description = parent.data.tags["mlflow.note.content"]
    assert all(
        part in description
        for part in (result.why, result.best.run_id, "report.html", "random_or_ces")
    )
    assert description.split("\n")[0] in client.get_model_version("rivals", "2").description
    experiment = client.get_experiment(parent.info.experiment_id)
    assert rivals.eighth.best.run_id in experiment.tags["mlflow.note.content"]
    for run in with_results(children(result.run_id)):
        assert run.data.tags["encoding"] in ("one-hot", "random")
        assert run.data.metrics["curve/eer"] == run.data.metrics["eer"]
        assert sorted(run.data.metrics).index("eer") < 5
        assert (
            f"{run.data.metrics['eer']:.3f} {run.data.tags['encoding']}" in run.info.run_name[:16]
        )
        assert (run.data.tags["random_or_ces"] == "true") == (run.data.tags["encoding"] == "random")
        assert ("winner" in run.info.run_name) == (run.info.run_id == result.best.run_id)
    assert "<" not in escaped(MARKUP)


@pytest.mark.parametrize(("method", "said"), [("ces", "kept its start"), ("fusion", "moved")])
def test_a_ces_trial_says_and_shows_what_it_changed(method, said, tmp_path):
    proposal = Proposal(1, method, {"epochs": 10} if method == "ces" else {"encoding": "ces"}, 0)
    step = next(
        s for s in TrainingTask(toy_problem(spread=0.4)).steps(proposal) if not s.is_preview
    )
    write_artifacts(TrialRecord(proposal, "completed", [step.metrics], 0, 0), [step], tmp_path)
    add_encoding_picture(tmp_path)
    picture = (tmp_path / "encoding.svg").read_text()
    assert said in step.tags["ces"]
    assert (f"CES {said}" in picture, "<line" in picture) == (True, method == "fusion")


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
    runs = with_results(children(rivals.full.run_id))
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


@pytest.mark.slow
def test_the_ui_compares_three_encodings_and_previews_one(
    searched, children, cli, page, workspace, tmp_path
):
    runs = [run.info for run in children(searched.run_id)[1:4]]
    [port] = free_ports(1)
    url, experiment = f"http://{HOST}:{port}", runs[0].experiment_id
    command = [*OOS_SEARCH, "ui", "--workspace", workspace, f"--port={port}"]
    with running(command, tmp_path / "log", answers(url), SIGTERM, env=marked(tmp_path)):
        wait_for(lambda: "UI is at" in (tmp_path / "log").read_text())
        page.goto(re.search(r"UI is at (\S+)", (tmp_path / "log").read_text())[1])
        # Other tests share the workspace, so the latest search may be any of theirs.
        [latest] = cli("status", "latest", "--json")
        names = "|".join(re.escape(run.info.run_name) for run in children(latest["run_id"]))
        expect(page.get_by_text(re.compile(names)).first).to_be_visible()
        assert latest["run_id"] in page.url
        page.goto("about:blank")
        page.goto(searched.url.replace("http://127.0.0.1:5000", url))
        for run in runs:
            expect(page.get_by_text(run.run_name).first).to_be_visible()

        ids = json.dumps([run.run_id for run in runs])
        page.goto(f'{url}/#/compare-runs?runs={ids}&experiments=["{experiment}"]')
        for run in runs:
            assert re.fullmatch(r"(★ )?\S+ random N=\d+: \d+ random-encoding.*", run.run_name)
            expect(page.get_by_text(run.run_name).first).to_be_visible()
        expect(page.locator(".js-plotly-plot").first).to_be_visible()

        page.goto(f"{url}/#/experiments/{experiment}/runs/{runs[0].run_id}/artifacts/encoding.svg")
        page.wait_for_function("[...document.images].some(image => image.naturalWidth > 1000)")
    assert not started_by(tmp_path)
