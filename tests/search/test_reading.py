import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oos_search.data.reading import Reader
from oos_trainers import InputError
from oos_trainers.core.rows import Example

CLEAN = "text,label\nhi,greet\nnull,007\nhello,greet\nsoup,oos\n"
EXPECTED = [
    Example("hi", "greet"),
    Example("null", "007"),
    Example("hello", "greet"),
    Example("soup", None),
]


@pytest.fixture
def file(tmp_path):
    def write(content, name="rows.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,\n"),
        "\ufeff" + CLEAN,
        "My intents; a draft\n\n" + CLEAN,
        CLEAN + "text,label\n",
        CLEAN.replace("text,label", "Utterance,INTENT"),
        CLEAN.replace("oos", "Out_Of_Scope"),
        CLEAN.removeprefix("text,label\n"),
        CLEAN.replace("text,label", "My intents"),
        "id,label,text\n1,greet,hi\n2,007,null\n3,greet,hello\n4,oos,soup",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(file, content):
    assert Reader().read(file(content)).examples == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,label\n", "no rows"),
        ("text,topic\nhi,a\nho,b\n", "no label column.*'topic'.*--label-column"),
        ("message,topic\nhi,a\nho,a\n", "no text column"),
        ("text,intent,category\nhi,a,b\n", "'intent' and 'category'.*--label-column"),
        ("text,label\nhi, you,greet\n", "line 2: 3 cells"),
        ("text,label,notes\nhi,a,\nhi, you,greet,\n", "line 3: 4 cells"),
        ("text,label\nhi,a\nho,\n", "line 3: 'ho' has no label"),
        ('text,label\n"hi,a\nho,b\n', "line 2: a quote"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_table_gets_its_cause_in_one_line(file, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        Reader().read(file(content))
    assert "\n" not in str(refusal.value)


def test_columns_and_oos_labels_can_be_chosen(file):
    path = file("a,b\nNone,hi\noos,ho\n")
    assert Reader("B", "a", ["none"]).read(path).examples == [
        Example("hi", None),
        Example("ho", "oos"),
    ]
    assert Reader("2", "1").read(path).examples[0] == Example("b", "a")


def test_a_usual_header_is_no_row_when_columns_are_chosen_by_number(file):
    assert Reader("1", "2").read(file(CLEAN)).examples == EXPECTED


def test_tsv_may_hold_bare_quotes(file):
    path = file('text\tlabel\n"hi" she said\ta\n', "rows.tsv")
    assert Reader().read(path).examples == [Example('"hi" she said', "a")]


def test_two_bare_quotes_in_tsv_swallow_no_rows(file):
    path = file('text\tlabel\n"hi\ta\nho\ta\na 5"\tb\n', "rows.tsv")
    assert [example.text for example in Reader().read(path).examples] == ['"hi', "ho", 'a 5"']


def test_commas_in_every_text_are_not_the_separator(file):
    assert Reader().read(file("hi, you;a\nho, me;a\n")).examples[0] == Example("hi, you", "a")


def test_a_first_label_that_is_a_usual_name_makes_no_header(file):
    assert len(Reader("1", "2").read(file("why;question\nhi;greet\n")).examples) == 2


def test_a_json_table_with_languages_is_no_export(file):
    rows = [{"text": "a", "intent": "None", "language": code} for code in ("en", "de")]
    assert Reader().read(file(json.dumps(rows), "rows.json")).examples == [Example("a", "None")] * 2


def test_json_lines_keep_labels_as_typed(file):
    lines = b'{"text": "a", "label": 1.0}\n\n{"Label": "NA", "Text": "b"}\n'
    path = file(gzip.compress(lines), "rows.jsonl.gz")
    assert Reader().read(path).examples == [Example("a", "1.0"), Example("b", "NA")]


def test_clinc_json_brings_its_own_splits(file):
    splits = {"train": [["a", "x"]], "val": [["b", "x"]], "oos_test": [["c", "oos"]]}
    path = file(json.dumps(splits), "data.json")
    assert [example.side for example in Reader().read(path).examples] == [
        "train",
        "validation",
        "test",
    ]
    assert Reader().read(path, "test").examples == [Example("c", None, "test")]


def test_texts_come_from_lines_or_a_text_column(file):
    assert Reader().texts(file("hi, you\n\ntext\n", "lines.txt")) == (["hi, you", "text"], [])
    assert Reader().texts(file(CLEAN)) == (["hi", "null", "hello", "soup"], [])


pieces = st.sampled_from([*',;\t"\n{}[]:1é\0', "text", "label", '"text"', '"train"', "null"])


@given(st.lists(pieces).map("".join), st.sampled_from([".csv", ".tsv", ".jsonl", ".json"]))
def test_any_file_gives_rows_or_a_clear_error(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_text(content, encoding="utf-8")
    try:
        assert all(example.text for example in Reader().read(str(path)).examples)
    except InputError as error:
        assert path.name in str(error)
