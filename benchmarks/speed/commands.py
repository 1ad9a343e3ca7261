"""Each command and each way to ask for an answer, on a small and a large sample of BANKING77."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

import pandas as pd

import oos_trainers
from benchmarks.timing import run_command, wall_seconds
from oos_trainers.features.defaults import DEFAULT_EMBEDDER

SIZES = {"small": (400, 100), "large": (4000, 1000)}
"""The rows that are learnt, and the texts that are asked about."""
PLAIN = """
import sys, pandas, sentence_transformers, sklearn.linear_model
rows = pandas.read_csv(sys.argv[2])
vectors = sentence_transformers.SentenceTransformer(sys.argv[1]).encode(rows.text.tolist())
sklearn.linear_model.LogisticRegression().fit(vectors, rows.label)
"""
ESTIMATOR = """
import sys, pandas, oos_trainers
rows = pandas.read_csv(sys.argv[2])
oos_trainers.OpenSetClassifier(embedder=sys.argv[1]).fit(rows.text, rows.label)
"""
Timed = Iterator[tuple[str, float]]


def commands(data: Path, out: Path) -> dict[str, float]:
    """Seconds, beside a process that embeds the rows and fits a logistic regression."""
    found = {}
    for size, counts in SIZES.items():
        learnt, asked = (
            pd.read_csv(data / f"banking77/{side}.tsv", sep="\t").sample(count, random_state=0)
            for side, count in zip(("train", "test"), counts, strict=True)
        )
        with tempfile.TemporaryDirectory() as scratch:
            times = [
                *_command_line(Path(scratch), learnt, asked),
                *_answers(Path(scratch, "export"), asked.text.tolist()),
            ]
        found |= {f"{name}, {size}": seconds for name, seconds in times}
    return found


def _command_line(folder: Path, learnt: pd.DataFrame, asked: pd.DataFrame) -> Timed:
    learnt.to_csv(rows := folder / "bank.csv", index=False)
    asked.to_csv(texts := folder / "asked.csv", index=False)
    asked[:2].to_csv(fix := folder / "fix.csv", index=False)
    for name, script in (("logistic regression", PLAIN), ("the estimator's fit", ESTIMATOR)):
        command = [sys.executable, "-c", script, DEFAULT_EMBEDDER, rows]
        yield name, wall_seconds(partial(subprocess.check_call, command))[0]
    lines = {
        "check": [rows],
        "launch": [rows, "--preset=fast"],
        "status": ["latest"],
        "list": [],
        "report": ["latest"],
        "predict": ["bank", asked.text.iloc[0]],
        "predict --file": ["bank", texts, "-o", folder / "answers.csv"],
        "evaluate": ["bank", texts],
        "review": ["bank", texts],
        "export": ["bank", folder / "export"],
        "add-class": ["bank", fix],
        "compare": ["models:/bank/1", "models:/bank/2", texts],
        "calibrate": ["bank", "--max-frr=0.2"],
        "promote --force": ["models:/bank/1"],
        "rollback": ["bank"],
        "forget --yes": ["bank", learnt.text.iloc[0]],
        "clean": [],
    }
    for name, words in lines.items():
        command, *flags = name.split()
        run = partial(run_command, folder / "workspace", command, *words[:1], *flags, *words[1:])
        yield name, wall_seconds(run)[0]


def _answers(export: Path, texts: list[str]) -> Timed:
    yield from _of_three_kinds("Python", oos_trainers.load(export).predict, texts)
    command = [sys.executable, "-m", "oos_trainers.serving", export, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            yield from _of_three_kinds("HTTP", partial(_post, url), texts)
        finally:
            server.terminate()


def _post(url: str, texts: list[str]) -> bytes:
    body = json.dumps({"texts": texts}).encode()
    with urlopen(Request(url, body, {"Content-Type": "application/json"})) as reply:
        return reply.read()


def _of_three_kinds(name: str, answer: Callable[[list[str]], object], texts: list[str]) -> Timed:
    kinds = {
        "one text": [[text] for text in texts[:50]],
        "the batch": [texts],
        "a mail of 20 sentences": [[" ".join(texts[at : at + 20])] for at in range(0, 100, 20)],
    }
    for kind, requests in kinds.items():
        yield f"{name}, {kind}", median(wall_seconds(partial(answer, r))[0] for r in requests)
