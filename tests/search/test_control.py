"""What a bot's owner controls: fixes, rows that must pass, protected classes, and guards."""

from pathlib import Path

import pandas as pd
import pytest

import oos_search
from oos_search.settings.base import Settings
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.errors import InputError
from tests.samples import ROOT, SPLITS, write_csv, write_examples

WRONG = [("can I bring my dog in the basket", "pricing"), ("my bike is stuck in my garage", "oos")]
UNSEEN = SPLITS.validation + SPLITS.test


def answers(workspace, model, texts):
    return [
        each.label or "oos" for each in oos_search.load(model, workspace=workspace).predict(texts)
    ]


def test_a_fix_takes_no_search_and_outlives_the_next_one(cli, client, launch, workspace, tmp_path):
    data, fixes = (
        write_examples(tmp_path / "d.csv", SPLITS.train[::2]),
        write_csv(tmp_path / "f.csv", WRONG),
    )
    (texts, labels), options = zip(*WRONG, strict=True), {"name": "fixed", "trials": 2}
    first = launch(data, protect="pricing", **options)
    [failed] = cli("evaluate", "fixed", fixes, "--must-pass", "--json", exit_code=1)
    assert [row["text"] for row in failed["wrong"]] == list(texts)

    other_case = ROOT / "tests/cases/loop/class-in-other-case.csv"
    assert "'pricing'" in cli("add-class", "fixed", other_case, exit_code=2)
    moved = next(row for row in SPLITS.train[::2] if row.label == "lost_item")
    rows = [*WRONG, (f"{moved.text}!", "report_damage"), ("sell me a helmet", "shop")]
    [fix] = cli("add-class", "fixed", write_csv(tmp_path / "more.csv", rows), "--json")
    assert (fix["added"], fix["model"]["promoted"]) == (["shop"], True)
    assert [(c["learnt_text"], c["is_replaced"]) for c in fix["contradicted"]] == [
        (moved.text, True)
    ]
    assert answers(workspace, "fixed", [moved.text]) == ["report_damage"]
    assert "learnt badly: 'shop'" in fix["warnings"][0]
    cli("evaluate", "fixed", fixes, "--must-pass")
    assert "version 2 has replaced it" in Path(cli("report", first.search).strip()).read_text()

    impossible = write_csv(tmp_path / "never.csv", [("a recipe for lentil soup", "pricing")])
    again = launch(data, must_pass=[fixes, impossible], **options)
    assert not again.model.promoted
    assert ["lentil soup" in each for each in again.missed] == [True]
    assert "must pass" in cli("promote", "fixed", "--json", exit_code=1)[0]["reason"]
    assert [each.label for each in again.protected] == ["pricing"]
    asked = [*texts, "sell me a helmet", "a recipe for lentil soup"]
    assert answers(workspace, "models:/fixed/3", asked) == [*labels, "shop", "oos"]
    assert "lacks a fix" in cli("promote", "models:/fixed/1", "--json", exit_code=1)[0]["reason"]

    cli("promote", "models:/fixed/3", "--force")
    page = Path(cli("report", again.search).strip()).read_text()
    assert "Version 3 is the champion" in page and "Do not ship" not in page
    header = client.get_experiment_by_name("fixed").tags["mlflow.note.content"]
    of_run = client.get_run(again.run_id).data.tags["mlflow.note.content"]
    assert "champion is version 3" in header and "not promoted" not in header + of_run
    [blocked] = cli("add-class", "fixed", fixes, "--json", exit_code=1)
    assert "lentil soup" in blocked["missed"][0]
    page = Path(cli("report", "models:/fixed/4").strip()).read_text()
    assert "The champion is version 3" in page and "by <code>add-class" in page
    cli("export", "models:/fixed/2", tmp_path / "added")
    assert not (tmp_path / "added").stat().st_mode & 0o077


def test_a_correction_or_a_deletion_ships_and_a_fix_is_learnt_whole(
    cli, launch, workspace, tmp_path
):
    rows, options = SPLITS.train[::2], {"name": "corrected", "trials": 2}
    launch(data := write_examples(tmp_path / "d.csv", rows), **options)
    mail = ROOT / "tests/cases/loop/fix-that-looks-like-a-quoted-mail.csv"
    [text] = pd.read_csv(mail).text
    cli("add-class", "corrected", mail)
    assert answers(workspace, "corrected", [text, "Hello"]) == ["cancel_membership", "oos"]

    rows = [*rows, Example(text, "refund_request")]
    corrected = launch(write_examples(data, rows), **options)
    assert any("has two labels" in warning for warning in corrected.warnings)
    assert answers(workspace, "corrected", [text]) == ["refund_request"]

    assert launch(write_examples(data, rows[1:]), **options).model.promoted
    champion = oos_search.load("corrected", workspace=workspace)
    assert champion.fitted.has_learnt(texts_of(rows[:2])).tolist() == [False, True]


def test_a_protected_class_rejects_its_unsure_answers_and_no_other_changes(
    cli, searched, workspace
):
    old, texts = f"models:/bikes/{searched.model.version}", texts_of(UNSEEN)
    before = oos_search.load(old, workspace=workspace).predict(texts)
    assert "'pricing'" in cli("calibrate", old, "--protect", "Pricing", exit_code=2)
    protected = ["unlock_problem", "report_damage", "pricing", "lost_item"]
    flags = [word for label in protected for word in ("--protect", label)]
    [result] = cli("calibrate", old, *flags, "--json")
    after = oos_search.load(result["model"]["path"]).predict(texts)
    if result["model"]["promoted"]:
        cli("rollback", "bikes")
    changed = [(a, b) for a, b in zip(before, after, strict=True) if a.label != b.label]
    assert 0 < len(changed) < sum(each.label in protected for each in before) / 2
    for was, now in changed:
        assert was.label in protected
        if now.label:  # The text had a second request, which stays.
            assert now.label in [request.label for request in was.requests]
        else:
            assert (now.shortlist[0], now.requests) == (was.label, [])
            assert now.oos_score > now.threshold
    assert [cost["label"] for cost in result["protected"]] == sorted(protected)


def test_a_guard_is_searched_reviewed_taught_and_exported(cli, launch, workspace, tmp_path):
    (data := tmp_path / "questions.txt").write_text("\n".join(texts_of(SPLITS.train[::2])))
    test = write_examples(tmp_path / "test.csv", UNSEEN)
    result = launch(data, test=test, trials=3)
    assert (result.test.auroc > 0.75, result.test.iser) == (True, 0)
    [review] = cli("review", "questions", test, "--json")
    assert review["queued"] == 50
    cli("add-class", "questions", write_csv(tmp_path / "fix.csv", WRONG))
    cli("export", "questions", tmp_path / "guard")
    texts = [*(text for text, _ in WRONG), "how much is a day pass?", "a recipe for lentil soup"]
    assert answers(workspace, tmp_path / "guard", texts) == ["in_scope", "oos"] * 2


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("a.txt", "Question\nwell, hello\nhow are you\n", ["in_scope"] * 2),
        ("a.csv", "id,text\n1,hello\n2,goodbye\n", ["in_scope"] * 2),
        ("a.csv", "text,label\nhello,\nsoup,OOS\n", ["in_scope", None]),
        ("a.jsonl", '{"text": "hello"}\n', ["in_scope"]),
        ("a.csv", "text,topic\nhello,greet\nhi,greet\n", "no label column"),
        ("a.txt", "words\tkind\nhello\tgreet\nbye\tleave\n", "no text column"),
        ("a.csv", "text,topic\nhello,greet\nhi,\nbye,leave\n", "no label column"),
        ("a.csv", "text,label,intent\nhello,,greet\nbye,,leave\n", "has no label"),
        ("a.txt", "## greet\nhello\nhi\n## leave\nbye\n", "no text column"),
        ("a.txt", 'text,label\n"a\nb\nc\nd",greet\n', ["greet"]),
        ("a.csv", "text,label\nhello,greet\nhi,\n", "has no label"),
    ],
)
def test_only_a_file_with_no_labels_makes_a_guard(name, content, labels, tmp_path):
    (path := tmp_path / name).write_text(content)
    if isinstance(labels, str):
        with pytest.raises(InputError, match=labels):
            Settings(data=path).input_files()
    else:
        assert [row.label for row in Settings(data=path).input_files().data.examples] == labels
