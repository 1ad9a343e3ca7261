"""Input past each limit is refused by a process that may take 2 GB."""

import gzip
import json
import resource
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from oos_search.data import limits

pytestmark = pytest.mark.slow

ROWS = limits.ROWS.most + 1
CHECK_EACH = """
import json, sys
from click.testing import CliRunner
from oos_search.cli import main

for path in sys.argv[1:]:
    result = CliRunner().invoke(main, ["launch", path], catch_exceptions=False)
    print(json.dumps([result.exit_code, result.stderr]))
"""


def zipped(member, content):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(member, content())

    return write


def text(content):
    return lambda path: path.write_text(content())


def many_files(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(limits.FILES.most + 1):
            archive.writestr(str(number), b"")


def parquet(rows, value):
    column = pd.Categorical.from_codes([0] * rows, [value])
    return lambda path: pd.DataFrame({"text": column, "label": "a"}).to_parquet(path)


CASES = {
    "big.csv.gz": (limits.BYTES, lambda path: path.write_bytes(gzip.compress(b"a" * 2**24) * 200)),
    "big.zip": (limits.BYTES, zipped("agent.json", lambda: b" " * (limits.BYTES.most + 1))),
    "big.parquet": (limits.BYTES, parquet(5000, "a" * 900_000)),
    "files.zip": (limits.FILES, many_files),
    "rows.csv": (limits.ROWS, text(lambda: "text,label\n" + "a,b\n" * ROWS)),
    "rows.yml": (
        limits.ROWS,
        text(lambda: "nlu:\n- intent: a\n  examples: |\n" + "   - a\n" * ROWS),
    ),
    "rows.md": (limits.ROWS, text(lambda: "## intent:a\n" + "- a\n" * ROWS)),
    "rows.txt": (limits.ROWS, text(lambda: "__label__a b\n" * ROWS)),
    "rows.json": (
        limits.ROWS,
        text(lambda: json.dumps({"intents": [{"tag": "a", "patterns": ["b"] * ROWS}]})),
    ),
    "rows.parquet": (limits.ROWS, parquet(ROWS, "a")),
    "rows.xlsx": (
        limits.ROWS,
        zipped("xl/worksheets/1.xml", lambda: "<row><c></c></row>" * (ROWS + 1)),
    ),
    "cells.csv": (limits.VALUES, text(lambda: "," * (limits.VALUES.most + 1))),
    "values.json": (limits.VALUES, text(lambda: "[" + "{}," * limits.VALUES.most + "{}]")),
    "deep.json": (limits.NESTING, text(lambda: "[" * 101 + "]" * 101)),
    "deeper.json": (limits.NESTING, text(lambda: "[" * 10**6)),
    "deep.yml": (limits.NESTING, text(lambda: "nlu:\n" + "- " * 10**6)),
    "nodes.yml": (limits.YAML_NODES, text(lambda: "nlu:\n" + "- a\n" * limits.YAML_NODES.most)),
    "aliases.yml": (limits.YAML_ALIASES, text(lambda: "a: &a b\nnlu: [" + "*a," * 101 + "]")),
    "text.csv": (limits.CHARACTERS, text(lambda: f"text,label\n{'a' * 1_000_001},b")),
    "label.csv": (limits.LABEL_CHARACTERS, text(lambda: f"text,label\na,{'b' * 1001}")),
    "classes.csv": (
        limits.CLASSES,
        text(lambda: "text,label" + "".join(f"\na,{n}" for n in range(5001))),
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (_, write) in CASES.items():
        write(folder / name)
    printed = subprocess.check_output(
        [sys.executable, "-c", CHECK_EACH, *CASES],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    )
    return dict(zip(CASES, map(json.loads, printed.splitlines()), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_the_refusal_names_the_limit(name, outcomes):
    assert outcomes[name] == [2, f"Error: {CASES[name][0].exceeded(name)}\n"]
