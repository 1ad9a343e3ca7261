"""Chatbot exports, workbooks and Parquet files."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oos_search.data.reading import Reader
from oos_search.settings.base import Settings
from oos_trainers import InputError
from oos_trainers.core.rows import Example
from oos_trainers.features.defaults import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, usual_embedder
from tests.exports import (
    BOT,
    BUNDLES,
    FILES,
    RASA,
    UTTERANCES,
    write_folder,
    write_workbook,
    write_zip,
)
from tests.samples import ROOT

REAL = ROOT.parent / "shared" / "formats"


def write(folder, name, content):
    return f"{write_folder(folder, {name: content})}/{name}"


@pytest.mark.parametrize(("kind", "name", "content"), FILES, ids=[file[1] for file in FILES])
def test_an_exported_file_gives_the_bots_rows(kind, name, content, tmp_path):
    reading = Reader().read(write(tmp_path, name, content))
    assert (reading.format, reading.examples) == (kind, BOT)


@pytest.mark.parametrize("kind", BUNDLES)
def test_a_folder_and_its_zip_give_the_bots_rows(kind, tmp_path):
    for path in (
        write_folder(tmp_path / "a", BUNDLES[kind]),
        write_zip(tmp_path / "b.zip", BUNDLES[kind]),
    ):
        reading = Reader().read(path)
        assert (reading.format, reading.examples, reading.language[:2]) == (kind, BOT, "en")


@pytest.mark.parametrize("kind", ["dialogflow", "lex"])
def test_a_language_picks_the_rows_and_the_embedder(kind, tmp_path):
    path = write_zip(tmp_path / "bot.zip", BUNDLES[kind])
    for language, rows, embedder in (
        (None, BOT, DEFAULT_EMBEDDER),
        ("PT", [Example("duas pizzas", "shop:buy")], MULTILINGUAL_EMBEDDER),
    ):
        settings = Settings(data=path, language=language)
        reading = settings.input_files().data
        assert (reading.examples, bool(reading.notes)) == (rows, not language)
        assert usual_embedder(settings.input_files().is_english) == embedder
    with pytest.raises(InputError, match=r"has rows in en.*pt.*--language"):
        Reader(language="fr").read(path)


def test_clu_keeps_its_test_rows_apart(tmp_path):
    rows = [row | {"dataset": "Test" if n else "Train"} for n, row in enumerate(UTTERANCES[:2])]
    examples = Reader().read(write(tmp_path, "rows.json", rows)).examples
    assert [example.side for example in examples] == [None, "test"]


def test_a_workbook_gives_cells_as_they_are_shown(tmp_path):
    rows = [["Intents"], [], [None, "Label", "TEXT"], [None, 7, "null", "a note"], [None, 1, 12]]
    path = write_workbook(tmp_path / "rows.xlsx", notes=[["read me"]], rows=rows)
    book = openpyxl.load_workbook(path)
    book["rows"]["B4"].number_format, book["rows"]["B5"].number_format = "000", "0.0"
    book.save(path)
    assert Reader().read(path).examples == [Example("null", "007"), Example("12", "1.0")]


def test_two_sheets_of_rows_need_a_choice(tmp_path):
    sheets = {name: [["text", "label"], [name, "a"]] for name in ("old", "new")}
    path = write_workbook(tmp_path / "rows.xlsx", **sheets)
    with pytest.raises(InputError, match=r"'old', 'new'.*--sheet"):
        Reader().read(path)
    assert Reader(sheet="NEW").read(path).examples == [Example("new", "a")]


def test_parquet_keeps_labels_as_typed(tmp_path):
    table = {"vector": [[1.0], [2.0]], "Intent": ["NA", "007"], "text": ["null", "b"]}
    pd.DataFrame(table).astype({"Intent": "category"}).to_parquet(path := tmp_path / "rows.parquet")
    assert Reader().read(str(path)).examples == [Example("null", "NA"), Example("b", "007")]


def test_yaml_runs_nothing(tmp_path):
    content = RASA.replace("text: no", f"text: !!python/object/apply:os.mkdir ['{tmp_path}/ran']")
    with pytest.raises(InputError, match=r"nlu\.yml, at nlu"):
        Reader().read(write(tmp_path, "nlu.yml", content))
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not REAL.is_dir(), reason=f"the real exports are not at {REAL}")
def test_real_exports_have_their_known_counts(cli):
    for name, expected in json.loads((REAL / "expected.json").read_bytes()).items():
        for language, counts in {"": expected, **expected.get("by_language", {})}.items():
            [found] = cli("check", REAL / name, "--language", language, "--json")
            found["intents"] = found["classes"]
            assert all(found[key] == counts[key] for key in ("intents", "rows", "oos_rows")), name
        examples = Reader().read(str(REAL / name)).examples
        assert all(Example(*sample) in examples for sample in expected["samples"])


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "None", "a", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("text"), inner),
    max_leaves=3,
)


def damaged(document, data):
    """With one value, at any depth, replaced."""
    if not isinstance(document, dict | list) or not document or not data.draw(st.integers(0, 5)):
        return data.draw(any_json)
    copy = document.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = damaged(copy[key], data)
    return copy


def assert_rows_or_a_clear_error(path):
    try:
        for example in Reader().read(path).examples:
            assert example.text.encode() and example.label != ""
    except InputError as error:
        assert Path(path).name in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(("kind", "name", "content"), FILES[1:], ids=[f[1] for f in FILES[1:]])
@given(st.data())
def test_a_damaged_export_never_gives_a_traceback(kind, name, content, tmp_path_factory, data):
    content = json.dumps(damaged(content, data))
    assert_rows_or_a_clear_error(write(tmp_path_factory.getbasetemp(), name, content))


@pytest.mark.parametrize("kind", BUNDLES)
@given(st.data())
def test_a_damaged_bundle_never_gives_a_traceback(kind, tmp_path_factory, data):
    name = data.draw(st.sampled_from(list(BUNDLES[kind])))
    files = BUNDLES[kind] | {name: damaged(BUNDLES[kind][name], data)}
    assert_rows_or_a_clear_error(write_zip(tmp_path_factory.getbasetemp() / "any.zip", files))


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("whole"), [["text", "label"], ["hi", "a"]]
    pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(folder / "a.parquet")
    write_workbook(folder / "a.xlsx", rows=rows)
    write_zip(folder / "a.zip", BUNDLES["lex"])
    write(folder, "a.yml", RASA)
    return {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".zip", ".yml"])
@given(st.floats(0, 1), st.binary(max_size=3), st.booleans())
def test_damaged_bytes_never_give_a_traceback(suffix, whole_files, place, patch, cut):
    [(path, whole)] = [file for file in whole_files.items() if file[0].suffix == suffix]
    at = int(place * len(whole))
    path.write_bytes(whole[:at] + patch + (b"" if cut else whole[at + len(patch) :]))
    assert_rows_or_a_clear_error(str(path))
