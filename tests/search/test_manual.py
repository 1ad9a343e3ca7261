"""The manual's commands and its guide, run as written."""

import re
import shutil
import subprocess
import sys

import pytest

from oos_search.cli import main
from tests.manual import blocks, commands
from tests.processes import marked
from tests.samples import ROOT, SPLITS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "name",
    [
        *["data", "operating-point", "serving"],
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("searching", "sweeps")),
    ],
)
def test_the_commands_of_a_page_run(name, searched, cli, beside_examples):
    shown = commands(ROOT / "docs" / f"{name}.md")
    assert shown
    for arguments in shown:
        assert cli(*arguments)


@pytest.mark.slow
def test_the_readmes_python_runs(ray_running, beside_examples, capsys):
    [source] = blocks(ROOT / "README.md", "python")
    exec(source)
    assert capsys.readouterr().out.splitlines()[-1] in SPLITS.classes


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    for arguments in commands(page):
        command = main
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context("oos-search", arguments)
    for target in re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.mark.slow
def test_a_method_is_added_with_one_file_and_one_line(tmp_path):
    [source], [line] = (
        blocks(ROOT / "docs/adding-a-method.md", kind) for kind in ("python", "text")
    )
    methods = shutil.copytree(ROOT / "trainers/oos_trainers", tmp_path / "oos_trainers") / "methods"
    (methods / "centroid.py").write_text(source)
    table = (methods / "table.py").read_text()
    (methods / "table.py").write_text(table.replace("Final = (\n", f"Final = (\n{line}"))
    command = [sys.executable, "-m", "oos_search", "launch", ROOT / "examples/bike_share.csv"]
    printed = subprocess.check_output(
        [*command, "--method=centroid", "--trials=3", "--verbose"],
        cwd=tmp_path,
        env=marked(tmp_path, PYTHONPATH=str(tmp_path)),
        text=True,
    )
    assert "centroid" in printed and "is now the champion" in printed
