"""Messages as people write them: with greetings, several requests, or a refusal."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.features.negation import affirmed
from oos_trainers.features.sentences import sentences, without_quotes
from oos_trainers.model.reader import Reader
from tests.samples import ROOT

CASES = ROOT / "tests/cases/messages"
WRAPPERS = [
    each for kind in json.loads((CASES / "wrappers.json").read_bytes()).values() for each in kind
]


def rows_of(case, name="train"):
    return pd.read_csv(CASES / case / f"{name}.csv")


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embeddings")
    return lambda rows, **given: (
        OpenSetClassifier(cache_dir=folder).fit(rows.text, rows.label, **given).model_
    )


@pytest.fixture(scope="module")
def model_of(fit):
    return cache(lambda case: fit(rows_of(case)))


@pytest.fixture(scope="module")
def shop(model_of):
    return model_of("e-mail")


def labels(model, *texts):
    return [[request.label for request in each.requests] for each in model.predict(texts)]


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir() if path.is_dir()))
def test_the_probes_are_answered_rightly(model_of, case):
    probes = rows_of(case, "probe")
    found = ["|".join(each) or "oos" for each in labels(model_of(case), *probes.text)]
    assert np.mean(probes.label == found) >= 0.85


@pytest.mark.parametrize("greeting_label", ["greet", "oos"])
def test_a_wrapper_changes_no_score(fit, greeting_label):
    model = fit(rows_of("e-mail").replace({"label": {"greet": greeting_label}}))
    quoting = "{}\n\nOn Monday, Shop <help@example.com> wrote:\n> Reset your password here."
    for text in ("has my package left yet?", "who painted the mona lisa?"):
        wrapped = [each.format(text) for each in (*WRAPPERS, "Hello sir, {}", quoting)]
        bare, *others = model.predict([text, *wrapped])
        assert [p.oos_score for p in others] == pytest.approx(
            [bare.oos_score] * len(others), abs=1e-3
        )


def test_a_greeting_alone_is_a_greeting(shop):
    assert (
        labels(shop, "Hello! Good morning.", "Good evening!\n\nSent from my phone")
        == [["greet"]] * 2
    )


def test_requests_come_in_order_each_with_its_own_text(shop):
    two, one, none = shop.predict(
        [
            "Hi! i lost my password. please resend my receipt.",
            "Hi! Where is it, my parcel?",
            "zebra",
        ]
    )
    assert [(each.text, each.label) for each in two.requests] == [
        ("i lost my password.", "password"),
        ("please resend my receipt.", "invoice"),
    ]
    assert two.label in ("password", "invoice")
    assert all(0.5 < each.confidence < 1 for each in two.requests)
    assert [(each.label, each.confidence) for each in one.requests] == [("track", one.confidence)]
    assert none.requests == []


def test_protecting_one_request_keeps_the_other(shop):
    text = "Withdraw my last order. I need the receipt for it."
    assert labels(shop, text) == [["cancel", "invoice"]]
    for label, other in (("cancel", "invoice"), ("invoice", "cancel")):
        protected = replace(shop, fitted=replace(shop.fitted, protected={label: 1.0}))
        assert labels(protected, text) == [[other]]


def test_a_request_is_seen_at_the_end_of_a_long_text(shop):
    diary = " ".join(
        f"On day {n} we walked along the river and saw some birds." for n in range(1700)
    )
    assert labels(shop, diary, f"{diary} Could you resend my invoice?") == [[], ["invoice"]]


def test_a_refusal_gives_way_to_the_rest_and_can_be_taught(fit, shop):
    assert labels(shop, "I don't want a refund, just send me the receipt") == [["invoice"]]
    rows = rows_of("e-mail")
    rows.loc[len(rows)] = "i do not want a refund", "thanks"
    assert labels(fit(rows), "I do not want a refund") == [["thanks"]]


@pytest.mark.parametrize(
    ("text", "turned"),
    [
        ("please don't cancel it", "please cancel it"),
        ("ok dont proceed", "ok proceed"),
        ("i told you not to cancel", "i told you to cancel"),
        ("don't forget the invoice", "don't forget the invoice"),
        ("bitte nicht stornieren", "bitte stornieren"),
        ("no quiero un reembolso", "quiero un reembolso"),
        ("i can't log in", "i can't log in"),
        ("don't remember my password", "don't remember my password"),
        ("no i don't want to", "no i don't want to"),
        ("never received it", "never received it"),
    ],
)
def test_only_a_refusal_is_turned_round(text, turned):
    assert affirmed(text) == turned


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("it broke. send a new one", ["it broke.", "send a new one"]),
        ("Excel: ask Mr. Lee, e.g. by mail", ["Excel: ask Mr. Lee, e.g. by mail"]),
        ("取消订单。我要退款😀。好", ["取消订单。", "我要退款😀。", "好"]),
        (f"{'word ' * 12}end\nof it", [f"{'word ' * 12}end of it"]),
        ("stop it\n-- \nKim\nRefunds team", ["stop it"]),
        (
            "stop it\n\nVon: a <a@example.com>\nGesendet: 3. Mai 2026\nAn: b\nBetreff: c\n\nrefund",
            ["stop it"],
        ),
        ("Hi,\r\nit says:\r\n> error 500", ["Hi,", "it says:"]),
        (
            "Form\nEmail: a@example.org\nName: Kim\nText: stop\n",
            ["Form", "Email: a@example.org", "Name: Kim", "Text: stop"],
        ),
        (f"{'word ' * 12}not\r\nit", [f"{'word ' * 12}not it"]),
        ("> only\n> a quote", ["> only", "> a quote"]),
    ],
)
def test_sentences(message, expected):
    assert list(sentences(without_quotes(message))) == expected


def test_left_out_scores_pass_through_the_whole_procedure(fit):
    """No one part of these rows would give the score that the model gives new texts like them."""
    asked = {
        "The tide was high and the gulls were loud. When does my parcel come?": "track",
        "please don't refund my purchase": "oos",
        "i frogot my pasword again": "password",
    }
    rows = rows_of("e-mail")
    given = {"X_val": [*asked, *rows.text[::4]], "y_val": [*asked.values(), *rows.label[::4]]}
    model = fit(rows.drop(rows.index[::4]), **given)
    left_out = model.score_unseen(list(asked), list(asked.values())).oos_score
    assert (left_out > model.threshold).tolist() == [False, True, False]
    assert left_out[1] == model.fitted.validation.oos_score.max()


def test_an_in_scope_opening_does_not_carry_a_story_that_is_out_of_scope(shop):
    opening = "My package is on its way."
    alone, among_noise, story = shop.predict(
        [opening, f"The gulls were loud. {opening}", f"{opening} Can my order be gift wrapped?"]
    )
    assert among_noise.oos_score == pytest.approx(alone.oos_score, abs=1e-3)
    assert story.oos_score > alone.oos_score + 0.1


def test_documents_are_read_whole(fit):
    rows = rows_of("word-order")[::2]
    model = fit(rows.assign(text=(rows.text + ". ") * 40))
    assert type(model.fitted.reader) is Reader
