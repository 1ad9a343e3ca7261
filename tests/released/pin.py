"""Write the archive that pins one release: python tests/released/pin.py COMMIT

It checks the commit out into a temporary folder, and searches with that code through its public
API.
The archive holds the workspace, a traffic log, a filled queue, exports, and `answers.json` with
what each model then answered.
"""

import csv
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import requests
from requests.adapters import HTTPAdapter, Retry

HERE = Path(__file__).resolve().parent
CLASSES = ("lost_item", "pricing", "report_damage", "reset_password", "unlock_problem")
TEXTS = [
    "my bike will not unlock",
    "How much is a ride?",
    "a recipe for lentil soup",
    "???",
    "forgot my password",
    "i frogot my pasword",
    "Hello,\n\nthe chain came off.\n\nKind regards,\nAlex Example",
    "I left my bag on the bike. How much is a day pass?",
    "please don't reset my password",
    "<p>my bike will not unlock</p>",
]


def write_embedder(folder, texts):
    """An untrained transformer of a few kilobytes, which knows the words of `texts`."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted({word for text in texts for word in text.lower().split() if word.isalpha()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 32}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, num_attention_heads=1, **sizes)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        BertModel(config).save_pretrained(scratch)
        BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(scratch)
        SentenceTransformer(scratch).save(str(folder), create_model_card=False)


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


def command(*words):
    arguments = [sys.executable, "-m", "oos_search", *words, "--workspace", "workspace", "--json"]
    return json.loads(subprocess.check_output(arguments))


def predictions(folder):
    import oos_trainers

    return list(map(asdict, oos_trainers.load(folder).predict(TEXTS, explain=True)))


def write_log_and_filled_queue(model, rows):
    """Serve the rows' texts with a log, review that log, and give the queue the rows' labels."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = ["serve", model, f"--port={port}", "--log=traffic.jsonl", "--workspace=workspace"]
    with subprocess.Popen([sys.executable, "-m", "oos_search", *serve]) as server:
        session = requests.Session()
        retries = Retry(20, backoff_factor=0.5, backoff_max=3)
        session.mount("http://", HTTPAdapter(max_retries=retries))
        texts = [text for text, _ in rows]
        session.post(f"http://127.0.0.1:{port}/predict", json={"texts": texts}).raise_for_status()
        server.terminate()
    path = command("review", model, "traffic.jsonl", "--queue=20", "--output=review")["queue"]
    queue = pd.read_csv(path)
    queue.assign(label=queue.text.map(dict(rows))).to_csv(path, index=False)
    return path


def search():
    """Runs in the working folder, with the released code on the path."""
    import oos_search

    with (HERE.parents[1] / "examples" / "bike_share.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.reader(file) if row[1] in (*CLASSES, "oos")]
    rows, traffic = rows[::2], rows[1::2]
    write_rows(Path("open.csv"), rows)
    write_rows(Path("closed.csv"), [row for row in rows if row[1] != "oos"])
    write_embedder(Path("embedder"), [text for text, _ in rows])

    answers = {}
    shared = {"embedder": "embedder", "workspace": "workspace", "preset": "fast", "workers": 1}

    def launch(name, data="open.csv", trials=2, **options):
        result = oos_search.launch(data, id=name, name=name, trials=trials, **shared, **options)
        answers[name] = {
            "result": result.model_dump(mode="json"),
            "predictions": predictions(result.model.path),
        }

    launch("default", trials=12)
    launch("closed", "closed.csv", max_frr=0.3)
    launch("closed-knn", "closed.csv", method="knn")
    # Between them, these methods store every other kind of component.
    for name in ("ncm", "openmax", "open-ensemble", "cbs-svm", "weibull-svm", "knn", "fine-tune"):
        launch(name, method=name)
    launch("reviewed", trials=4, reviewed=write_log_and_filled_queue("default", traffic))
    launch("tuned", trials=4, method=["fusion", "fine-tune"])

    # A champion that has reviewed rows, a fix, a new class, a calibration sample and protection.
    launch("carried", trials=4, reviewed="review/queue.csv")
    parking = [(f"where can i park the bike {n}", "parking") for n in range(12)]
    write_rows(Path("added.csv"), [*parking, ("the saddle is wet", "report_damage")])
    write_rows(Path("sample.csv"), traffic)
    changes = [
        ["add-class", "carried", "added.csv"],
        ["calibrate", "carried", "sample.csv", "--max-far=0.2", "--protect=pricing"],
    ]
    versions = {
        f"models:/carried/{model['version']}": predictions(model["path"])
        for model in (command(*change)["model"] for change in changes)
    }

    exports = {"export": [], "export-int8-no-texts": ["--int8", "--no-texts"]}
    for folder, flags in exports.items():
        command("export", "reviewed", folder, *flags)

    # A search that was stopped after its trials, before it had a model.
    stopping = patch("oos_trainers.model.storage.write_component", side_effect=KeyboardInterrupt)
    with stopping, suppress(KeyboardInterrupt):
        oos_search.launch("open.csv", id="stopped", name="default", trials=4, **shared)
    pinned = {
        "root": str(Path.cwd()),
        "searches": answers,
        "versions": versions,
        "exports": {folder: predictions(folder) for folder in exports},
    }
    Path("answers.json").write_text(json.dumps(pinned))


def pin(commit):
    with tempfile.TemporaryDirectory() as code, tempfile.TemporaryDirectory() as root:
        source = subprocess.check_output(["git", "archive", commit, "trainers", "search"])
        subprocess.run(["tar", "x", "-C", code], input=source, check=True)
        variables = {"PYTHONPATH": f"{code}/trainers:{code}/search", "PYTHONDONTWRITEBYTECODE": "1"}
        subprocess.run(
            [sys.executable, Path(__file__).resolve()],
            cwd=root,
            env=os.environ | variables,
            check=True,
        )
        with closing(sqlite3.connect(Path(root, "workspace", "mlflow.db"))) as database:
            database.execute("VACUUM")
        with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz", preset=9) as archive:
            # Logs name the machine that wrote them, and are no stored format.
            archive.add(root, ".", filter=lambda file: None if file.name.endswith(".log") else file)


if __name__ == "__main__":
    if sys.argv[1:]:
        pin(sys.argv[1])
    else:
        from oos_search.ray_backend.local import running_ray

        with running_ray(2):
            search()
