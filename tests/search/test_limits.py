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
    "intents.json": (
        limits.ROWS,
        text(lambda: json.dumps({"intents": [{"tag": "a", "patterns": ["b"] * 1000}] * 9000})),
    ),
    "watson.json": (
        limits.ROWS,
        text(
            lambda: json.dumps(
                {"workspace": {"intents": [{"intent": "a", "examples": ["b"] * 1000}] * 9000}}
            )
        ),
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


@pytest.mark.parametrize("name", CASES)
def test_the_refusal_names_the_limit(name, tmp_path):
    limit, write = CASES[name]
    write(tmp_path / name)
    ended = subprocess.run(
        [sys.executable, "-m", "oos_search", "launch", name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    )
    assert (ended.returncode, ended.stderr) == (2, f"Error: {limit.exceeded(name)}\n")
