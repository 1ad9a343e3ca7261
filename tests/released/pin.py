"""Write the archive that pins one release: python tests/released/pin.py COMMIT

It checks the commit out into a temporary folder, and searches with that code through its public
API. The archive holds the workspace, and `answers.json` with what each model then answered.
"""

import csv
import json
import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

HERE = Path(__file__).resolve().parent
CLASSES = ("lost_item", "pricing", "report_damage", "reset_password", "unlock_problem")
TEXTS = ["my bike will not unlock", "How much is a ride?", "a recipe for lentil soup", "???"]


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


def search():
    """Runs in the working folder, with the released code on the path."""
    import oos_search
    import oos_trainers
    from oos_trainers.methods import METHODS

    with (HERE.parents[1] / "examples" / "bike_share.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.reader(file) if row[1] in (*CLASSES, "oos")][::2]
    write_rows(Path("open.csv"), rows)
    write_rows(Path("closed.csv"), [row for row in rows if row[1] != "oos"])
    write_embedder(Path("embedder"), [text for text, _ in rows])

    # Between them, these methods store every kind of component.
    methods = ("ncm", "openmax", "open-ensemble", "cbs-svm", "weibull-svm", "knn", "fine-tune")
    searches = {"default": ("open.csv", {}), "closed": ("closed.csv", {"method": "kernel-ridge"})}
    searches |= {name: ("open.csv", {"method": name}) for name in methods if name in METHODS}
    if "fusion" in METHODS:
        searches["closed"] = "closed.csv", {"max_frr": 0.3}

    answers = {}
    shared = {"embedder": "embedder", "workspace": "workspace", "preset": "fast", "workers": 1}
    for name, (data, options) in searches.items():
        result = oos_search.launch(data, id=name, name=name, trials=2, **shared, **options)
        answers[name] = {
            "result": result.model_dump(mode="json"),
            "predictions": list(map(asdict, oos_trainers.load(result.model.path).predict(TEXTS))),
        }
    if "fusion" in METHODS:  # A search that was stopped after its trials, before it had a model.
        stopping = patch("oos_search.searches.flow.save", side_effect=KeyboardInterrupt)
        with stopping, suppress(KeyboardInterrupt):
            oos_search.launch("open.csv", id="stopped", name="default", trials=4, **shared)
    Path("answers.json").write_text(json.dumps({"root": str(Path.cwd()), "searches": answers}))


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
        import oos_search

        # One Ray serves all the searches. Releases keep its module in different places.
        package = Path(oos_search.__file__).parent
        parts = next(package.rglob("local*.py")).relative_to(package).with_suffix("").parts
        with import_module(".".join(["oos_search", *parts])).running_ray(2):
            search()
