from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oos_trainers.core.geometry import unit_length
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, with_origin
from oos_trainers.core.text import twin_digests
from oos_trainers.encodings.codes import class_mean_codes, extended_codes
from oos_trainers.estimator import OpenSetClassifier
from oos_trainers.model_selection.left_out_reading import SampleReading
from oos_trainers.traffic.drift import FALSE_ALARM_RATE, drift, savage_test
from oos_trainers.traffic.label_queue import label_queue
from oos_trainers.traffic.scored import ScoredTraffic
from oos_trainers.traffic.topics import topics
from tests.samples import EXAMPLE

ROWS = pd.read_csv(EXAMPLE)
HIDDEN = ("lost_item", "reset_password")
KNOWN = ROWS[~ROWS.label.isin([*HIDDEN, "oos"])]


@pytest.fixture(scope="module")
def model():
    return OpenSetClassifier().fit(KNOWN.text[::2], KNOWN.label[::2]).model_


@pytest.fixture(scope="module")
def traffic(model):
    return ScoredTraffic.of(model, [*ROWS.text, *["hello there"] * 30, "Hello there!", "???"])


def test_hidden_classes_are_the_topics_and_scattered_texts_stay_out(traffic, model):
    label_of, found = dict(zip(ROWS.text, ROWS.label, strict=True)), topics(traffic, model.fitted)
    labels = [Counter(map(label_of.get, topic.texts)).most_common(1)[0][0] for topic in found]
    assert set(HIDDEN) <= set(labels)
    assert set(map(label_of.get, found[0].texts)) == {"reset_password"}
    assert "password" in found[0].keywords
    assert not {"???", "do penguins have knees"} & {text for t in found for text in t.texts}


def test_texts_outside_the_clustered_sample_still_join_their_topic(traffic, model, monkeypatch):
    whole = topics(traffic, model.fitted)[0]
    monkeypatch.setattr("oos_trainers.traffic.topics.MAX_CLUSTERED", 100)
    shared = [set(topic.texts) & set(whole.texts) for topic in topics(traffic, model.fitted)]
    assert max(map(len, shared)) > 0.8 * whole.size


def test_the_queue_has_new_distinct_texts_and_reaches_the_hidden_classes(traffic, model):
    queue = [traffic.inputs.texts[q.position] for q in label_queue(traffic, model.fitted, 30)]
    assert len(set(twin_digests(queue))) == 30
    kinds = [each.is_drawn_at_random for each in label_queue(traffic, model.fitted, 30)]
    assert kinds == [False, True] * 15
    assert not {"???", *KNOWN.text[::2]} & set(queue)
    assert set(HIDDEN) <= set(ROWS.label[ROWS.text.isin(queue)])
    assert label_queue(ScoredTraffic.of(model, list(KNOWN.text[::2])), model.fitted, 30) == []


def test_new_topics_ring_the_alarm_and_more_of_the_same_does_not(traffic, model):
    assert drift(traffic, model.fitted).alarm
    assert not drift(ScoredTraffic.of(model, list(KNOWN.text[1::2])), model.fitted).alarm
    assert "cannot be tested" in drift(ScoredTraffic.of(model, ["hi"] * 99), model.fitted).reason


def test_calibration_rows_that_are_all_out_of_scope_do_not_hide_drift(traffic, model):
    outside = [Example(text, None) for text in ROWS.text[ROWS.label == "oos"]]
    fitted = model.fitted
    samples = SampleReading(fitted.reader, fitted.ensemble, fitted.classes, model.embedders)
    scores = samples.with_calibration_rows(fitted.left_out, with_origin(Origin.SAMPLE, outside))
    assert drift(traffic, replace(fitted, left_out=scores)).alarm


def test_a_title_holds_words_as_they_were_typed_and_no_numbers(model):
    texts = [
        f"where is the {kind} stroller 4471"
        for kind in ("red", "big", "new", "old", "blue", "twin")
    ]
    scored = ScoredTraffic.of(model, texts + list(KNOWN.text[1::4]))
    found = topics(replace(scored, is_rejected=np.isin(scored.inputs.texts, texts)), model.fitted)
    assert found[0].keywords == ["stroller"]


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_drift_test_keeps_its_false_alarm_rate_with_and_without_ties(decimals):
    draws = np.random.default_rng(0).normal(size=(2000, 300)).round(decimals)
    alarms = [savage_test(draw[:200], draw[200:]) < FALSE_ALARM_RATE for draw in draws]
    assert np.mean(alarms) == pytest.approx(FALSE_ALARM_RATE, abs=0.015)


def test_new_codes_extend_class_means_exactly():
    means = unit_length(np.random.default_rng(0).random((5, 9)))
    cosines = means @ means.T
    codes = extended_codes(class_mean_codes(cosines[:3, :3]), cosines)
    assert codes @ codes.T == pytest.approx(cosines, abs=1e-5)


def test_texts_of_an_unknown_language_form_no_topic(model):
    starts = "मेरा", "क्या मेरा", "मुझे बताओ मेरा", "mera yeh", "kya hua mera", "batao kahan mera"
    texts = [
        f"{start} {word} {end}"
        for start in starts
        for word, end in (("पैसा", "कहाँ है"), ("paisa", "kyun nahi"))
    ]
    scored = ScoredTraffic.of(model, [*texts, *KNOWN.text[1::2]])
    assert set(np.compress(scored.is_foreign, scored.inputs.texts)) == set(texts)
    assert not {text for topic in topics(scored, model.fitted) for text in topic.texts} & set(texts)


def test_no_alarm_claims_no_more_than_the_test_can_tell(model):
    found = drift(ScoredTraffic.of(model, list(KNOWN.text[1::2])), model.fitted)
    assert "can miss a new topic" in found.reason
