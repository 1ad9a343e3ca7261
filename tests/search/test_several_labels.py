"""Rows with several labels, from a file through a search, a review and a fix to an endpoint."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import requests

from oos_search.data.queues import QUEUE_COLUMNS
from oos_search.data.reading import Reader
from oos_search.data.spreadsheet import unguarded, write_table
from oos_search.data.teachers_rows import read_teachers_rows
from oos_search.report.mistakes import Mistakes
from oos_trainers.core.label_sets import padded
from oos_trainers.core.labels import label_of
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, labels_of, texts_of
from oos_trainers.errors import InputError
from oos_trainers.metrics.scores import Scores
from oos_trainers.model.storage import load
from tests.exports import write_folder
from tests.samples import SPLITS, with_pairs, write_csv
from tests.servers import server
from tests.teachers import chat_server

ROWS = with_pairs(SPLITS.train + SPLITS.validation, 80)
TRAFFIC = with_pairs(SPLITS.test, 16)
FIX = "the saddle is wet and I want my money back"


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [{k: unguarded(cell) for k, cell in row.items()} for row in csv.DictReader(file)]


def write(path, rows, separator):
    return write_csv(path, [(row.text, separator.join(row.classes) or "oos") for row in rows])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write(tmp_path_factory.mktemp("tickets") / "tickets.csv", ROWS, ",")


def test_from_a_search_through_a_review_and_a_fix_to_an_endpoint(
    data, launch, cli, client, children, tmp_path
):
    first = launch(data, label_separator=",")
    assert first.test.micro_f1 > 0.7 and not first.trials.failed
    assert client.get_run(first.run_id).data.metrics["test_micro_f1"] == first.test.micro_f1
    assert all("micro_f1" in run.data.metrics for run in children(first.run_id))
    page = tmp_path / "report.html"
    cli("report", first.search, "-o", page)
    assert "is the micro-F1" in page.read_text()

    traffic, label_of_text = (
        write(tmp_path / "traffic.csv", TRAFFIC, "+"),
        {r.text: r.classes for r in TRAFFIC},
    )
    [measured] = cli(
        "evaluate",
        "tickets",
        traffic,
        "--label-separator=+",
        "--errors",
        tmp_path / "errors.csv",
        "--json",
    )
    assert len(table(tmp_path / "errors.csv")) == round(
        (1 - measured["exact_share"]) * len(TRAFFIC)
    )
    assert sum(each["rows"] for each in measured["by_class"].values()) == sum(
        len(r.classes) for r in TRAFFIC
    )

    def teacher(prompt):
        messages = json.loads(prompt.rpartition("Input:\n")[2])["messages"]
        return json.dumps(
            {"answers": [{"id": m["id"], "intents": label_of_text[m["text"]]} for m in messages]}
        )

    with chat_server(teacher) as chat:
        [review] = cli(
            "review",
            "tickets",
            traffic,
            "--queue=40",
            "--teacher=any",
            "--teacher-url",
            chat.url,
            "--json",
        )
    taught = read_teachers_rows(Reader(), review["taught"], Origin.TAUGHT).rows
    assert [row.classes for row in taught] == [label_of_text[row.text] for row in taught]
    assert "--label-separator ," in review["command"]
    queue = table(review["queue"])
    assert any(" | " in row["suggestion"] for row in queue)
    filled = [row | {"label": " | ".join(label_of_text[row["text"]]) or "oos"} for row in queue]
    write_table(review["queue"], QUEUE_COLUMNS, (list(row.values()) for row in filled))

    second = launch(
        data, label_separator=",", reviewed=review["queue"], taught=review["taught"], trials=3
    )
    assert second.model.promoted and second.live.rows == 40, second.model.reason
    model, texts = load(second.model.path), [row["text"] for row in queue]
    assert model.classes == SPLITS.classes
    assert [tuple(sorted(each.labels)) for each in model.predict(texts)] == [
        label_of_text[t] for t in texts
    ]

    write_folder(tmp_path, {"fix.jsonl": {"text": FIX, "labels": ["wet_saddle", "pricing"]}})
    [added] = cli("add-class", "tickets", tmp_path / "fix.jsonl", "--json")
    assert (added["added"], added["model"]["promoted"]) == (["wet_saddle"], True)
    [compared] = cli("compare", "models:/tickets/2", "tickets", tmp_path / "fix.jsonl", "--json")
    assert compared["fixed"][0]["after"] == ["pricing", "wet_saddle"]

    cli("export", "tickets", tmp_path / "export")
    texts = [FIX, *texts_of(TRAFFIC)]
    with server(
        [sys.executable, "-m", "oos_trainers.serving", tmp_path / "export"], "/health", tmp_path
    ) as url:
        served = requests.post(f"{url}/predict", json={"texts": texts}, timeout=60).json()[
            "predictions"
        ]
    assert sorted(served[0]["labels"]) == ["pricing", "wet_saddle"]
    assert [p["labels"] for p in served] == [
        p["labels"] for p in cli("predict", "tickets", *texts, "--json")
    ]


def test_the_report_counts_the_labels_that_are_missed_or_added():
    labels = padded([[0, 1], [1, 2], [1], [2], [0], []])
    given = np.array([[2, 0, 0], [0, 0, 2], [0, 2, 0], [1, 0, 2], [0, 0, 2], [2, 0, 0]], float)
    scores = Scores.of_classifier(given, np.zeros(6)).with_classes_from(0.5).against(labels)
    confusions = Mistakes(list("uvwxyz"), scores, ["a", "b", "c"], threshold=1).confusions()
    assert [(each["label"], each["answer"], each["rows"], each["of"]) for each in confusions] == [
        ("b", "(none)", 2, 3),
        ("(none)", "a", 1, 5),
        ("a", "c", 1, 2),
    ]


def test_a_fix_with_two_labels_teaches_a_model_of_single_labels(launch, cli, tmp_path):
    singles, fixes = (rows := with_pairs(SPLITS.train + SPLITS.validation, 30))[:-30], rows[-30:]
    launch(write(tmp_path / "singles.csv", singles, ";"), trials=2)
    cli("add-class", "singles", write(tmp_path / "fix.csv", fixes, ";"), "--label-separator=;")
    new = [row for row in TRAFFIC if row.classes[1:]]
    answers = [
        label_of(p["labels"]) for p in cli("predict", "singles", *texts_of(fixes + new), "--json")
    ]
    assert answers[:30] == labels_of(fixes)
    assert any(answer == row.label for answer, row in zip(answers[30:], new, strict=True))


@pytest.mark.parametrize("command", [["launch", "--method=knn"], ["sweep", "encodings"]])
def test_what_cannot_learn_them_says_so_at_once(command, data, cli):
    assert "cannot learn rows with several labels" in cli(
        *command, data, "--label-separator=,", exit_code=2
    )


def test_check_counts_each_label_and_warns_of_lists_that_are_not_cut(data, cli):
    [whole], [cut] = (
        cli("check", data, "--json", *flags)
        for flags in ([], ["--label-separator=,", "--embeddings"])
    )
    assert whole["classes"] > cut["classes"] == len(SPLITS.classes)
    assert any("--label-separator ','" in each for each in whole["warnings"])
    assert not any("separator" in each for each in cut["warnings"])
    assert cut["rows_with_several_labels"] == sum(bool(row.classes[1:]) for row in ROWS)
    assert len(cut["mislabelled"]) < len(ROWS) / 20


def read(tmp_path, name, content, **flags):
    return Reader(**flags).read(f"{write_folder(tmp_path, {name: content})}/{name}")


@pytest.mark.parametrize(
    ("cell", "separator", "label"),
    [
        ('["b", "a"]', None, ("a", "b")),
        ("['b', 'a', 'b']", None, ("a", "b")),
        ("['b' 'a']", None, ("a", "b")),
        ("{'b', 'a'}", None, ("a", "b")),
        ("('b', 'a')", None, ("a", "b")),
        ("[12  3]", None, ("12", "3")),
        ('{"choices": ["a", "b"]}', None, ("a", "b")),
        ("[]", None, None),
        ('["oos", "a"]', None, "a"),
        ("[draft]", None, "[draft]"),
        ("b,a", None, "b,a"),
        (" b , a,", ",", ("a", "b")),
        ("oos", "o", None),
    ],
)
def test_a_cell_gives_its_labels(cell, separator, label, tmp_path):
    file = write_csv(tmp_path / "a.csv", [("hi", cell)])
    assert Reader(label_separator=separator).read(str(file)).examples == [Example("hi", label)]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (None, "has no label"),
        ([""], "has no label"),
        ([0, 1, 0], "a flag for each class"),
        (["O", "O", "O", "B-city"], "a tag for each word"),
        ([["a"], ["b"]], "neither a name nor a list of names"),
        ({"name": "a", "confidence": 1}, "--label-column intent.name"),
        (list(map(str, range(101))), "100 labels in a row"),
    ],
)
def test_what_is_no_list_of_names_is_refused(label, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "a.json", [{"text": "hi", "label": label}])


def test_rasa_and_fasttext_give_several_labels(tmp_path):
    rasa, rows = "nlu:\n- intent: b+a\n  examples: |\n    - hi\n", [Example("hi", ("a", "b"))]
    assert read(tmp_path, "nlu.yml", rasa, label_separator="+").examples == rows
    assert read(tmp_path, "nlu.yml", rasa).examples == [Example("hi", "b+a")]
    assert read(tmp_path, "a.txt", "__label__b __label__a hi").examples == rows
