"""Texts as people really type them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oos_trainers.core.origins import Use
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.core.text import clean, digests
from oos_trainers.errors import InputError
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.reading.learnt_texts import LearntTexts
from oos_trainers.reading.spelling import Speller
from oos_trainers.reading.vocabulary import Vocabulary
from tests.samples import EXAMPLE

ROWS = pd.read_csv(EXAMPLE)


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    cache = tmp_path_factory.mktemp("embeddings")

    def fit(*more, rows=ROWS, validation=(), **params):
        texts, labels = zip(*zip(rows.text, rows.label, strict=True), *more, strict=True)
        given = dict(zip(("X_val", "y_val"), zip(*validation, strict=True), strict=False))
        return OpenSetClassifier(cache_dir=cache, **params).fit(texts, labels, **given)

    return fit


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        ("Where  IS it", "where is it"),
        ("👍🏽👍 👍", "thumbs up sign"),
        ("no🙅\u200d♀\ufe0f", "no face with no good gesture"),
        ("¿¿qué?? 5 €", "¿¿qué?? 5 €"),
    ],
)
def test_cleaning(typed, cleaned):
    assert clean(typed) == clean(cleaned) == cleaned


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [
        ("teh bkie", "the bike"),
        ("authorisation for venmo", "authorisation for venmo"),
        ("pasword", "password"),
        ("unlockthebike", "unlock the bike"),
        ("invoice stroller unblock", "invoice stroller unblock"),
        ("form bake zyzzyva 取消订单", "form bake zyzzyva 取消订单"),
    ],
)
def test_only_unknown_words_are_corrected(embedder, typed, corrected):
    learnt = ["unlock the bike", "password from", "it is on", "i am at the author for"]
    assert Speller.of(embedder.whole_words()).extended(learnt)(typed) == corrected


@pytest.mark.parametrize(
    ("learnt", "typed", "corrected"),
    [
        ("включи свет", "выключи свет", "выключи свет"),
        ("включи свет", "вклюич свет", "включи свет"),
        ("karte sperren bitte ein lied", "kartei entsperren leid", "kartei entsperren leid"),
        ("quiero activar la tarjeta", "quiero desactivar activos", "quiero desactivar activos"),
    ],
)
def test_right_words_of_other_languages_stay(embedder, learnt, typed, corrected):
    assert Speller.of(embedder.whole_words()).extended([learnt])(typed) == corrected


def accepting_all(model):
    decision = replace(model.fitted.decision, threshold=1e6)
    return replace(model, fitted=replace(model.fitted, decision=decision))


@pytest.mark.parametrize(
    ("typed", "respelt"),
    [
        ("DON HANG", "đơn hàng"),
        ("toi dang nhap, hang dang giao", "tôi đăng nhập, hàng đang giao"),
        ("bán bàn bắn", "bán bàn bắn"),
        ("IŞIĞI KİLİTLE", "ışığı kilitle"),
        ("الغاء بطاقه", "إلغاء بطاقة"),
        ("café", "cafe"),
        ("कल", "कल"),
    ],
)
def test_marks_that_were_left_out_are_put_back(typed, respelt):
    learnt = [
        "đơn hàng đang giao",
        "tôi đăng nhập",
        "bán bàn",
        "ışığı",
        "إلغاء بطاقة",
        "cafe",
        "कुल",
    ]
    assert Vocabulary.empty().extended(learnt).respelt(clean(typed)) == respelt


def test_acronyms_are_readable_and_an_emoji_that_no_row_taught_is_not(fit):
    answers = accepting_all(fit().model_).predict(["HTTPS SSL", "xqzt vvbn", "🚲"])
    assert [each.reason for each in answers if each.out_of_scope] == ["unreadable"] * 2
    assert not answers[0].out_of_scope


def test_a_run_of_marks_is_cut_before_it_is_normalised():
    assert len(clean("a" + "\u0301\u0316" * 49_999)) <= 31


@pytest.mark.parametrize("method", ["fusion", "knn"])
def test_a_learnt_text_gets_its_label_but_no_left_out_score_knows(fit, method):
    odd = [(f"what is the capital of {land}", "pricing") for land in ("chad", "fiji")]
    model = fit(odd[0], validation=[*ROWS.to_numpy()[::9], odd[1]], method=method)
    assert model.predict([text.upper() for text, _ in odd]).tolist() == ["pricing"] * 2
    assert (model.predict(ROWS.text) == ROWS.label).all()
    left_out = model.model_.score_unseen(ROWS.text[::9], ROWS.label[::9])
    assert left_out.mislabelled.any() or method == "knn"


def test_a_text_of_two_labels_is_left_to_the_classifier():
    texts = ["yes", "Yes", "no"]
    rows = Rows(Inputs(texts, np.zeros((3, 1)), list(map(clean, texts))), np.array([0, 1, 1]))
    assert LearntTexts.empty().extended(rows).digests.tolist() == digests(["no"]).tolist()


def test_labelling_an_unreadable_text_out_of_scope_keeps_it_rejected(fit):
    model = fit(("???", "oos"), (":)", "pricing")).model_
    lenient = accepting_all(model)
    assert [p.out_of_scope for p in lenient.predict(["???", "!!", ":))"])] == [True, True, False]


def test_a_named_frr_counts_the_unreadable_texts_that_are_always_rejected(fit):
    readable = [(text, label) for text, label in ROWS.to_numpy()[1::2] if label != "oos"]
    unreadable = [(chr(0x1F400 + n), "pricing") for n in range(16)]
    params = {"rows": ROWS[::2], "validation": readable + unreadable}
    model = fit(**params, max_frr=0.2).model_
    texts = [t for t, _ in readable + unreadable if not model.fitted.has_learnt([t])]
    assert np.mean([p.out_of_scope for p in model.predict(texts)]) <= 0.2
    assert model.fitted.left_out.usable(Use.CALIBRATE).is_ruled_out.any()
    with pytest.raises(InputError, match="are unreadable"):
        fit(rows=ROWS[::2], validation=readable[:40] + unreadable, max_frr=0.05)


def test_classes_of_three_rows_hold_their_own_beside_large_ones(fit):
    is_tiny = ROWS.label.isin(["lost_item", "pricing", "ride_history"])
    is_kept = ~is_tiny | (ROWS.groupby("label").cumcount() < 3)
    model, rest = fit(rows=ROWS[is_kept]).model_, ROWS[~is_kept]
    assert model.score(rest.text, rest.label).mislabelled.mean() < 0.5


def test_classes_of_one_row_do_not_take_the_texts_of_large_ones(fit):
    texts = ("where is my bike", "i need help", "how do i pay", "it does not work", "can i stop it")
    learnt, rest = ROWS[::2], ROWS[1::2].query("label != 'oos'")
    without, beside = (
        fit(*more, rows=learnt).model_.score(rest.text, rest.label).mislabelled.mean()
        for more in ((), [(text, f"rare {n}") for n, text in enumerate(texts)])
    )
    assert beside <= without + 0.04
