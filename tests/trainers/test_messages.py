"""Messages as people write them: with greetings, several requests, or a refusal."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from oos_trainers.core.rows import Example
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.reading.refusals import affirmed
from oos_trainers.reading.sentences import sentences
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


PASSING = "abbreviations accents damaged declining e-mail html mentions pasted-logs"
PASSING += " turkish-capitals two-requests word-order"
LEAST_RIGHT = dict.fromkeys(PASSING.split(), 0.85) | {"courtesy-intents": 0.7, "opposites": 0.8}


@pytest.mark.parametrize("case", LEAST_RIGHT)
def test_the_probes_are_answered_rightly(model_of, case):
    probes = rows_of(case, "probe")
    found = [
        "|".join(each.label for each in answer.requests) if "|" in label else answer.label or "oos"
        for label, answer in zip(probes.label, model_of(case).predict(probes.text), strict=True)
    ]
    assert np.mean(probes.label == found) >= LEAST_RIGHT[case]


def test_thanks_is_dropped_beside_an_answer_and_kept_where_it_is_the_point(model_of):
    texts = "yes, thank you", "No. Thanks anyway.", "perfect, thanks", "Hello! Opening hours?"
    assert labels(model_of("courtesy-intents"), *texts) == [
        ["affirm"],
        ["deny"],
        ["thanks"],
        ["opening_hours"],
    ]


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
        decision = replace(
            shop.fitted.decision, least_confidences=np.equal(shop.classes, label) * 1.0
        )
        protected = replace(shop, fitted=replace(shop.fitted, decision=decision))
        assert labels(protected, text) == [[other]]


def test_a_request_is_seen_at_the_end_of_a_long_text(shop):
    diary = " ".join(
        f"On day {n} we walked along the river and saw some birds." for n in range(1700)
    )
    assert labels(shop, diary, f"{diary} Could you resend my invoice?") == [[], ["invoice"]]


def test_a_refusal_gives_way_to_the_rest_and_can_be_taught(fit, shop):
    assert labels(shop, "I don't want a refund, just send me the receipt") == [["invoice"]]
    [declined] = shop.predict(["don't cancel my order"])
    assert (declined.label, declined.reason, declined.confidence) == (None, "declined", 0.5)
    rows = rows_of("e-mail")
    rows.loc[len(rows)] = "i do not want a refund", "thanks"
    assert labels(fit(rows), "I do not want a refund") == [["thanks"]]


@pytest.mark.parametrize(
    ("text", "turned"),
    [
        ("please don't cancel it", "please cancel it"),
        ("ok dont proceed", "ok proceed"),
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
        (f"{'word ' * 12}end\nof it", [f"{'word ' * 12}end of it"]),
        ("stop it\n-- \nKim\nRefunds team", ["stop it"]),
        (
            "stop it\n\nVon: a <a@example.com>\nGesendet: 3. Mai 2026\nAn: b\nBetreff: c"
            "\n\nYour refund is on its way.",
            ["stop it"],
        ),
        ("Hi,\r\nit says:\r\n> error 500", ["it says:"]),
        ("Hi,\n> where is my order", ["> where is my order"]),
        ("Thanks!\n> where is my order", ["Thanks!"]),
        ("meet at st. pauls with approx. ten bags", ["meet at st. pauls with approx. ten bags"]),
        ("I saw Mr. Lee on Fri. at no. 5", ["I saw Mr. Lee on Fri. at no. 5"]),
        ("I am a@b.org, since 3 May 2026:\nstop my order", ...),
        ("<p>stop <b>it</b>&nbsp;now</p><blockquote>a<br>refund</blockquote>", ["stop it now"]),
        ("how do I centre a <div> if a < b & c", ["how do I centre a <div> if a < b & c"]),
        ("@shop_bot <@U1AB> *stop it* :pray: at 10:30:00", ["stop it at 10:30:00"]),
        ("it fails\n2026-05-03 10:00:01 ERROR refund", ["it fails"]),
        ("Form\nEmail: a@example.org\nDate: 3 May 2026\nA: b\nText: stop my order", ...),
        (f"{'word ' * 12}not\r\nit", [f"{'word ' * 12}not it"]),
        ("> stop my order", ...),
    ],
)
def test_what_is_read_of_a_message(shop, message, expected):
    [read] = shop.fitted.read([message], shop.embedders)
    assert read.sentences == expected if expected is not ... else "stop my order" in read.body


def test_sentences_are_cut_in_a_script_without_spaces(shop):
    found = sentences("取消订单。我要退款😀。", shop.fitted.reader.speller)
    assert list(found) == ["取消订单。", "我要退款😀。"]


@pytest.mark.parametrize(
    "text",
    [
        "Hello,\nI am kim@example.com and since 3 May 2026 I have wanted this:\nCancel my order.",
        "Hello\n\nOn 3 May 2026, Kim <kim@example.com> wrote:\n> Cancel my order.",
        "See below\n> Cancel my order.",
    ],
)
def test_no_row_is_learnt_as_a_mere_rest_of_itself(shop, text):
    reader = shop.fitted.reader.untaught()
    rows = reader.rows_to_learn([Example(text, "cancel")], shop.classes, shop.embedders)
    assert "cancel my order" in rows.inputs.cleaned[0]
    taught = replace(shop, fitted=replace(shop.fitted, reader=reader.taught(rows)))
    answers = taught.predict([text, "Hello", "See below"])
    assert [each.reason for each in answers] == ["learnt", "score", "score"]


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
    assert model.fitted.validation.is_ruled_out.sum() == 1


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
    assert model.fitted.reader.filler is None


def test_the_work_for_one_message_is_bounded(shop):
    sentence = "don't cancel my order {}, and reset my password, and refund me."
    text, scored = " ".join(map(sentence.format, range(19))), []

    def classify(inputs, _):
        scored.extend(inputs.texts)
        return shop.fitted.ensemble(inputs)

    shop.fitted.reader.read([text], shop.embedders, classify)
    assert len(scored) <= 42
