"""Chats, Label Studio, Botpress, wide workbooks, and values that are nested or hold a separator."""

import csv
import shutil

import pandas as pd
import pytest

from oos_search.data.reading import Reader
from oos_trainers.core.rows import IN_SCOPE, Example, labels_of, texts_of
from oos_trainers.errors import InputError
from tests.exports import as_text, write_folder, write_workbook
from tests.samples import ROOT

CASES = ROOT / "tests/cases/reading"


def read(tmp_path, name, content, **flags):
    path = f"{write_folder(tmp_path, {name: content})}/{name}"
    return Reader(**flags).read(path, may_lack_labels=True)


def chats(*conversations):
    def turns(texts):
        return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]

    return "\n".join(as_text({"messages": turns(each)}).replace("\n", "") for each in conversations)


def test_a_chat_gives_its_last_question_and_the_reply_to_it(tmp_path):
    parts = [{"type": "image_url"}, {"type": "text", "text": "c"}]
    content = chats(["a", "x", "b", "y"], [parts, '{"intents": ["x", "y"]}'], ["d", "x", "open"])
    found = read(tmp_path, "a.jsonl", content)
    assert found.examples == [Example("b", "y"), Example("c", ("x", "y"))]
    assert [each.content for each in found.passed_over] == ["open"]
    assert Reader().texts(str(tmp_path / "a.jsonl"))[0] == ["b", "c", "open"]


def test_replies_that_are_sentences_are_no_labels(tmp_path):
    with pytest.raises(InputError, match="are sentences"):
        read(
            tmp_path,
            "a.jsonl",
            chats(*([f"q{n}", f"The answer to that is {n}."] for n in range(9))),
        )


def task(text, *annotations):
    return {"data": {"body": text}, "annotations": list(annotations)}


def choice(*labels, tag="topic", **marks):
    return {"result": [{"from_name": tag, "value": {"choices": list(labels)}}], **marks}


def test_label_studio_gives_what_was_annotated_and_counts_the_rest(tmp_path):
    tasks = [
        task("two", choice("b", "a")),
        task("none applies", choice()),
        task("truth", choice("a"), choice("a"), choice("b", ground_truth=True)),
        task("most", choice("b"), choice("a"), choice("a")),
        task("tied", choice("a"), choice("b")),
        task("cancelled", choice("a", was_cancelled=True)),
        task("new"),
    ]
    found = read(tmp_path, "a.json", tasks)
    assert labels_of(found.examples) == [("a", "b"), None, "b", "a"]
    assert [each.content for each in found.passed_over] == ["tied", "cancelled", "new"]
    assert len(Reader().texts(str(tmp_path / "a.json"))[0]) == 7
    with pytest.raises(InputError, match="nobody has annotated"):
        read(tmp_path, "a.json", tasks[-1:])


def test_two_questions_of_label_studio_need_a_choice(tmp_path):
    tasks = [task("hi", {"result": choice("a")["result"] + choice("sad", tag="mood")["result"]})]
    with pytest.raises(InputError, match=r"'mood', 'topic'.*--label-column"):
        read(tmp_path, "a.json", tasks)
    assert read(tmp_path, "a.json", tasks, label_column="mood").examples == [Example("hi", "sad")]


def test_botpress_is_read_in_its_language_from_a_folder_or_its_archive(tmp_path):
    found = Reader().read(str(CASES / "botpress"))
    assert (
        found.language == "es"
        and Example("mi perro necesita más pastillas", "refill") in found.examples
    )
    archive = shutil.make_archive(str(tmp_path / "bot"), "gztar", CASES / "botpress")
    for path in (archive, shutil.copy(archive, tmp_path / "bot.tgz")):
        assert Reader().read(str(path)).examples == found.examples


@pytest.mark.parametrize(
    "sheets",
    [
        {
            "bot": [
                ["Intents of the bot"],
                [],
                [None, "a", "b"],
                [None, "one", "two"],
                [None, None, "three"],
            ]
        },
        {"a": [["id", "Text"], [1, "one"]], "b": [["Examples"], ["text"], ["two"], [], ["three"]]},
        {"a": [["one"]], "b": [["B"], ["two"], ["three"]], "empty": []},
    ],
)
def test_a_wide_workbook_gives_rows_and_says_how_it_was_read(sheets, tmp_path):
    found = Reader().read(write_workbook(tmp_path / "a.xlsx", **sheets), may_lack_labels=True)
    assert found.examples == [Example("one", "a"), Example("two", "b"), Example("three", "b")]
    assert "for each intent: 'a', 'b'" in found.notes[0]


@pytest.mark.parametrize(
    "sheets",
    [
        {"a": [["Frage", "Antwort"], ["wann offen", "um acht"], ["wo", "hier"]]},
        {"a": [["body", "topic", "by"], *([f"mail {c}", "late", c] for c in "abc")]},
        {"Sheet1": [["text"], ["one"]], "Sheet2": [["text"], ["two"]]},
        {"train": [["text"], ["one"]], "test": [["text"], ["two"]]},
        {month: [["text", "topic"], ["one", "a"], ["two", "a"]] for month in ("May", "June")},
    ],
)
def test_other_workbooks_are_not_taken_for_wide_ones(sheets, tmp_path):
    with pytest.raises(InputError, match=r"--text-column|--sheet"):
        Reader().read(write_workbook(tmp_path / "a.xlsx", **sheets), may_lack_labels=True)


def test_a_list_or_an_object_is_no_text_and_a_path_reaches_inside(tmp_path):
    rows = [{"said": {"Words": "hi"}, "tokens": ["h", "i"], "intent": {"name": "a", "score": 1}}]
    for column in ("said", "tokens"):
        with pytest.raises(InputError, match=f"row 1: '{column}' holds a list or an object"):
            read(tmp_path, "a.json", rows, text_column=column)
    with pytest.raises(InputError, match="its rows have 'said', 'tokens'"):
        read(tmp_path, "a.json", rows)
    found = read(tmp_path, "a.json", rows, text_column="said.words", label_column="intent.name")
    assert found.examples == [Example("hi", "a")]


def test_parquet_has_lists_of_labels_but_no_objects(tmp_path):
    path = str(tmp_path / "a.parquet")
    pd.DataFrame({"text": ["one", "two"], "labels": [["b", "a"], []]}).to_parquet(path)
    assert labels_of(Reader().read(path).examples) == [("a", "b"), None]
    pd.DataFrame({"text": ["one"], "label": [{"name": "a", "by": "b"}]}).to_parquet(path)
    with pytest.raises(InputError, match="neither a name"):
        Reader().read(path)


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_one_column_may_hold_any_separator(name, delimiter, tmp_path):
    texts = ["a; b", "c | d", "e\tf", "g, h", 'i "j"; k', *(f"plain {c}" for c in "lmnopqrs")]
    with (tmp_path / name).open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([text] for text in ["text", *texts])
    found = Reader().read(str(tmp_path / name), may_lack_labels=True).examples
    assert (texts_of(found), set(labels_of(found))) == (texts, {IN_SCOPE})
    assert Reader().texts(str(tmp_path / name))[0] == texts


def test_labels_under_a_header_that_lacks_their_column_make_no_guard(tmp_path):
    found = read(tmp_path, "a.csv", "text\n" + "".join(f"text {n};a\n" for n in range(9)))
    assert labels_of(found.examples) == ["a"] * 9
