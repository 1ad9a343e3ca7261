import pytest

from oos_search.data.languages import look_foreign
from oos_search.settings.base import Settings
from oos_trainers.core.rows import Example
from oos_trainers.model_selection.splits import split
from tests.samples import SPLITS, write_csv, write_examples

FAULTY = [
    *((f"where is my order {n}", "Order status") for n in range(20)),
    *((f"my order has not come {n}", "order_status") for n in range(20)),
    ("Where is my  ORDER 1", "rare"),
    ("", "rare"),
    ("a recipe for soup", "oos"),
]


def test_check_names_each_fault_and_launch_repeats_them(cli, launch, tmp_path):
    data = write_csv(tmp_path / "faulty.csv", FAULTY)
    test = write_csv(tmp_path / "test.csv", [*FAULTY[:5], ("hello", "greeting")])
    [found] = cli("check", data, "--test", test, "--json")
    assert (found["format"], found["classes"], found["rows"], found["oos_rows"]) == (
        "csv",
        3,
        41,
        1,
    )
    assert found["rows_by_class"]["rare"] == 1
    for words in (
        "with a label and no text: 1. See",
        "learnt badly: 'rare'",
        "'Order status', 'order_status'",
        "'where is my order 1' under 'Order status', 'rare'",
        "count as out of scope: 'greeting'",
        "both test and training",
        "Too few test rows are out of scope (1)",
    ):
        assert any(words in warning for warning in found["warnings"]), words
    result = launch(data, test=test, method="kernel-ridge", trials=2)
    assert result.warnings[: len(found["warnings"])] == found["warnings"]


def test_a_file_that_cannot_be_searched_is_still_counted(cli, tmp_path):
    printed = cli("check", write_csv(tmp_path / "one.csv", FAULTY[:3]))
    assert "3 rows in scope" in printed
    assert "would be refused" in printed


def test_embeddings_find_a_wrong_label_and_a_class_cut_in_two(cli, tmp_path):
    rows = [
        Example(row.text, "fares" if row.label == "pricing" and n % 2 else row.label)
        for n, row in enumerate(SPLITS.train)
    ]
    wrong = Example("I forgot my password and cannot log in", "lost_item")
    data = write_examples(tmp_path / "rows.csv", [*rows, wrong])
    [found] = cli("check", data, "--embeddings", "--json")
    assert found["overlapping"][0]["labels"] == ["fares", "pricing"]
    suspect = {"text": wrong.text, "label": "lost_item", "neighbours": "reset_password"}
    assert found["mislabelled"][0] == suspect | {"place": f"{data}, line {len(rows) + 2}"}
    assert {"fares", "pricing"} <= {each["label"] for each in found["weak_classes"]}


@pytest.mark.parametrize("text", ["wo ist meine Bestellung", "मुझे ऑर्डर रद्द करना है", "取消订单"])
def test_foreign_texts_are_noticed_unless_a_language_is_named(text, tmp_path):
    data = write_csv(tmp_path / "rows.csv", [(f"{text} {n}", n % 2) for n in range(20)])
    assert not Settings(data=data).splits().is_english
    assert Settings(data=data, language="en").splits().is_english
    assert not look_foreign([example.text for example in SPLITS.train])


def test_a_file_of_four_rows_still_has_a_validation_row():
    for first in range(0, 60, 4):
        splits = split([Example(f"row {n}", "ab"[n % 2]) for n in range(first, first + 4)])
        assert splits.validation and splits.classes == ("a", "b")
