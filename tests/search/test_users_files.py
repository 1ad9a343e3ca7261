"""Queues, logs and tables, as people and other programs leave them."""

import csv
import os
import signal
import subprocess
import sys

import pytest

from oos_search.commands.clean import removables, remove
from oos_search.data.folders import write_file
from oos_search.data.limits import Limit
from oos_search.data.queues import read_queue, read_queues, with_queues
from oos_search.data.reading import Reader
from oos_search.data.traffic import read_traffic
from oos_search.workspace.layout import Workspace
from oos_trainers.errors import InputError
from tests.samples import EXAMPLE, ROOT, SPLITS, write_csv

CASES = ROOT / "tests/cases/loop"


def with_rows_of(location, workspace):
    return with_queues(
        SPLITS, None, read_queues(Reader(), [str(location)], space := Workspace(workspace)), space
    )


def test_a_header_that_was_sorted_in_loses_no_label(tmp_path):
    queue = read_queue(Reader(), str(CASES / "queue-header-sorted-in.csv"), Workspace(tmp_path))
    assert len(queue.rows) == 50
    (tmp_path / "a.csv").write_text(
        "a,pay,,,,\ntext,label,suggestion,why,sample,review\nz,oos,,,,\n"
    )
    assert len(read_queue(Reader(), str(tmp_path / "a.csv"), Workspace(tmp_path)).rows) == 2


def test_the_later_queue_wins_and_all_that_is_passed_over_is_named(tmp_path):
    write_csv(tmp_path / "week9.csv", [("how much", "oos"), ("", "pricing")])
    write_csv(tmp_path / "week10.csv", [("How much", "pricing")])
    (tmp_path / "week11.numbers").touch()
    splits = with_rows_of(tmp_path, tmp_path)
    assert [row.label for row in splits.reviewed] == ["pricing"]
    for words in ("week9.csv, line 3", "week11.numbers", "counts: 'pricing'"):
        assert words in " ".join(splits.warnings)
    assert "missing or empty" in with_rows_of(f"{tmp_path}/misspelt/", tmp_path).warnings[0]


def test_rotated_logs_are_all_read_and_a_cut_line_is_named():
    texts, warnings = read_traffic(Reader(), str(CASES / "rotated-logs"))
    assert (len(texts), warnings) == (122, [])
    texts, [warning] = read_traffic(Reader(), str(CASES / "cut-first-line.log"))
    assert (texts[0], warning.endswith("line 1.")) == ("best pizza nearby", True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,my bike\n2,\n3,soup\n,\n"),
        ("a.csv", 'text\nmy bike\n""\nsoup\n\n'),
        ("a.jsonl", '{"text": "my bike"}\n{"text": null}\n{"text": "soup"}\n'),
    ],
)
def test_a_blank_text_keeps_its_place_among_the_answers(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert Reader().texts(str(tmp_path / name)) == (["my bike", "", "soup"], [])


@pytest.mark.parametrize("separator", ",;\t")
def test_pasted_lines_are_text_unless_they_end_in_the_files_labels(separator, tmp_path):
    def read(ending):
        lines = [separator.join([day, "4.50", ending]) for day in ("Mon", "Tue", "Wed")]
        text = "\n".join(["I paid these.", *lines, "Why?"])
        with (tmp_path / "a.csv").open("w", newline="") as file:
            rows = [("text", "label"), (text, "pay"), ("hello", "greet"), ("a refund", "pay")]
            csv.writer(file, delimiter=separator).writerows(rows)
        return text, Reader().read(str(tmp_path / "a.csv")).examples

    text, examples = read("EUR")
    assert [example.text for example in examples] == [text, "hello", "a refund"]
    (tmp_path / "b.csv").write_text('text,label\n"hi,a\nho,a\nhum",a\nbye,b\n')
    with pytest.raises(InputError, match="the file's own labels"):
        Reader().read(str(tmp_path / "b.csv"))


def test_json_with_rows_under_two_keys_names_them(tmp_path):
    rows = '[{"text": "hi", "label": "a"}]'
    (tmp_path / "a.json").write_text(f'{{"old": {rows}, "new": {rows}}}')
    with pytest.raises(InputError, match="'old', 'new'"):
        Reader().read(str(tmp_path / "a.json"))


def test_check_says_that_a_search_would_refuse_too_much_data(cli, monkeypatch):
    monkeypatch.setattr(
        "oos_search.data.limits.FUSION_WEIGHTS", Limit(100, "weights", "Give fewer")
    )
    assert "would be refused" in cli("check", EXAMPLE)


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    (queue := tmp_path / "queue.csv").write_text("old")
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, limits[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            write_file(str(queue), bytes(2**24 + 1))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_sigterm_leaves_no_half_written_export(searched, cli, tmp_path, monkeypatch):
    def terminate(*_):
        os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr("oos_trainers.model.storage._save_embedder", terminate)
    cli("export", searched.model.path, tmp_path / "export", exit_code=128 + signal.SIGTERM)
    assert not list(tmp_path.iterdir())


def test_clean_removes_old_reviews_but_no_label(tmp_path):
    workspace = Workspace(tmp_path)
    for name, label in (("filled", "oos"), ("empty", "")):
        (folder := workspace.reviews / name).mkdir(parents=True)
        write_csv(folder / "queue.csv", [("hello", label)])
        (folder / "review.html").touch()
    assert not removables(workspace, days=1)
    remove(removables(workspace, days=-1))
    assert list(workspace.reviews.rglob("*.*")) == [workspace.reviews / "filled/queue.csv"]


def test_redirected_json_is_utf8_whatever_the_locale(tmp_path):
    data = write_csv(tmp_path / "a.csv", [("hello", "café"), ("bye", "取消")])
    command = [sys.executable, "-m", "oos_search", "check", data, "--json"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "取消" in printed.decode("utf-8")
