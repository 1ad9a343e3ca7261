"""The Python API page, and the examples in the docstrings that it is made from."""

import doctest
import runpy
import shutil

import pytest

import oos_search
import oos_trainers
from tests.samples import ROOT


def run_examples(package, name):
    """Run the examples of a public name, and those of its methods."""
    target, report = getattr(package, name), []
    assert ">>>" in target.__doc__, f"{package.__name__}.{name} has no example."
    for docstring in doctest.DocTestFinder().find(target, name, globs={}):
        doctest.DocTestRunner(verbose=False).run(docstring, out=report.append)
    assert not report, "".join(report)


def test_the_committed_page_is_what_the_script_makes():
    script = runpy.run_path(str(ROOT / "scripts/api-page"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run scripts/api-page."


@pytest.mark.slow
def test_every_public_name_has_examples_that_run(ray_running, beside_examples):
    for name in dict.fromkeys(["launch", "SearchResult", "load", *oos_search.__all__]):
        run_examples(oos_search, name)
    finished = oos_search.launch("examples/bike_share.csv", id="first", quiet=True)
    shutil.copytree(finished.model.path, "bike_model")
    for name in oos_trainers.__all__:
        run_examples(oos_trainers, name)
