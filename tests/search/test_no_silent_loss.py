"""Each text of a file becomes a row, or is counted in a warning, or the file is refused."""

import json
import re
from contextlib import suppress
from random import Random

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from oos_search.commands.check import check_data
from oos_search.data.reading import Reader
from oos_search.settings.base import Settings
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.errors import InputError
from tests.exports import BUNDLES, FILES, as_text, phrases, write_folder
from tests.samples import ROOT

CASES = ROOT / "tests" / "cases" / "reading"
EXPECTED = json.loads((CASES / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_has_its_counts_or_names_its_fault(name):
    expected = EXPECTED[name].copy()
    fault, labels = expected.pop("or_names", None), expected.pop("labels", None)
    try:
        checked = check_data(Settings(data=CASES / name), with_embeddings=False)
    except InputError as error:
        assert fault in str(error).replace(str(CASES), "")
        return
    if checked.passed_over:
        assert fault in checked.warnings[0].replace(str(CASES), "")
    else:
        assert {key: getattr(checked, key) for key in expected} == expected
        assert labels in (None, sorted(checked.rows_by_class))


def text_files(path):
    paths = sorted(path.rglob("*.*")) if path.is_dir() else [path]
    return {str(p.relative_to(CASES)): p.read_text(encoding="utf-8") for p in paths if p.is_file()}


ROWS = Reader().read(str(CASES / "fasttext.txt")).examples
CLEAN = {
    name: text_files(CASES / name)
    for name, expected in EXPECTED.items()
    if "or_names" not in expected
    and expected["classes"] > 1
    and not name.endswith((".parquet", ".xlsx"))
}
CLEAN |= {name: {name: as_text(content)} for _, name, content in FILES}
CLEAN |= {"lex": {f"lex/{name}": as_text(content) for name, content in BUNDLES["lex"].items()}}
CLEAN |= {
    name: {name: header + "".join(line.format(row.text, row.label) for row in ROWS)}
    for name, header, line in (
        ("headless.csv", "", "{},{}\n"),
        ("label-first.tsv", "label\ttext\n", "{1}\t{0}\n"),
        ("quoted.csv", "text;label;note\n", '"{}";{};\n'),
    )
}


def with_a_slip(text, rng):
    def somewhere(pattern, change):
        if not (found := list(re.finditer(pattern, text))):
            return text
        match = rng.choice(found)
        return text[: match.start()] + change(match[0]) + text[match.end() :]

    def two_quotes():
        lines = text.splitlines(keepends=True)
        first, last = sorted(rng.choices(range(len(lines)), k=2))
        lines[last] = re.sub("(?=[,;\t])", '"', lines[last], count=1)
        return "".join([*lines[:first], '"', *lines[first:]])

    return rng.choice(
        [
            lambda: somewhere(r"\b", lambda _: '"'),
            lambda: somewhere('"', lambda _: ""),
            two_quotes,
            lambda: somewhere(r"(?m)(?<=^)\s*?[-*+]", lambda dash: dash[:-1] + " "),
            lambda: somewhere(r'\w+(?="?:)|__label__', lambda key: key[:-2] + key[-1]),
            lambda: somewhere("[,;\t:]", lambda _: rng.choice(["", " ", ",", ";"])),
            lambda: somewhere(r"(?m)^.{8,}$", lambda line: line[: rng.randrange(7, len(line))]),
        ]
    )()


@pytest.mark.parametrize("name", CLEAN)
def test_one_slip_never_loses_a_row_in_silence(name, tmp_path):
    def read(files):
        return Reader().read(f"{write_folder(tmp_path, files)}/{name}")

    rng, files = Random(0), CLEAN[name]
    clean = read(files)
    for _ in range(150):
        file = rng.choice(list(files))
        slipped = with_a_slip(files[file], rng)
        with suppress(InputError):
            found = read(files | {file: slipped})
            assert len(found.examples) >= len(clean.examples) or found.notes != clean.notes, slipped


@pytest.mark.parametrize("name", CLEAN)
def test_every_kind_of_line_end_gives_the_same_rows(name, tmp_path):
    def read(line_end):
        files = {file: text.replace("\n", line_end) for file, text in CLEAN[name].items()}
        return Reader().read(f"{write_folder(tmp_path, files)}/{name}").examples

    assert read("\r") == read("\r\n") == read("\n")


def read(tmp_path, name, content):
    return Reader().read(f"{write_folder(tmp_path, {name: content})}/{name}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", {"intents": [{"name": "a", "phrases": ["hi"]}]}, "layouts are read: .*NLP.js"),
        ("a.txt", "just some\nlines", "layouts are read"),
        ("a.yml", "name: a", "layouts are read"),
        ("a.json", '[{"text": "a", "label": "b", "text": "c", "label": "b"}]', "'text' twice"),
    ],
)
def test_a_refusal_names_its_cause(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_a_text_of_several_lines_and_a_second_header_in_another_order_are_read(tmp_path):
    found = read(
        tmp_path, "a.csv", 'text,label\n"Hi,\nmy bike, sadly, broke\nBob",a\nLABEL,Text\nb,ho\n'
    )
    assert found.examples == [Example("Hi,\nmy bike, sadly, broke\nBob", "a"), Example("ho", "b")]
    assert not found.notes


def test_a_formula_with_no_stored_value_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "label", "length"], ["hi", "a", "=LEN(A2)"], ["=A2", "=B2"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="line 3: a formula has no stored value"):
        Reader().read(str(tmp_path / "a.xlsx"))


def test_a_list_of_one_class_label_gets_its_name(tmp_path):
    features = {"labels": {"feature": {"names": ["a", "b"], "_type": "ClassLabel"}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.table({"text": ["hi"], "labels": [[1]]}, metadata=metadata)
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert Reader().read(str(tmp_path / "a.parquet")).examples == [Example("hi", "b")]


def test_dialogflows_templates_and_regional_languages(tmp_path):
    template = {"data": [{"text": "on @sys.date:day in @city, me@x"}], "isTemplate": True}
    files = {
        "agent.json": {"language": "en"},
        "intents/a.json": {"name": "a"},
        "intents/a_usersays_en.json": [template],
        "intents/a_usersays_en-gb.json": [template, *phrases(["cheers"])],
    }
    examples = Reader(language="en-GB").read(write_folder(tmp_path, files)).examples
    assert texts_of(examples) == ["on day in city, me@x", "cheers"]


def test_nlpjs_tests_are_test_rows(tmp_path):
    corpus = {"locale": "de", "data": [{"intent": "a", "utterances": ["x"], "tests": ["y"]}]}
    found = read(tmp_path, "a.json", corpus)
    assert (found.language, found.examples) == (
        "de",
        [Example("x", "a"), Example("y", "a", "test")],
    )
