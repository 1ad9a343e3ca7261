"""Precision, `sure`, `unhandled`, the shortlist and `only`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oos_trainers import InputError, OpenSetClassifier
from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.live import live_rates
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.origins import Origin
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import Scores
from tests.samples import EXAMPLE, ROOT

ROWS, TRAFFIC = pd.read_csv(EXAMPLE), pd.read_csv(ROOT / "examples/bike_share_traffic.csv")


@pytest.fixture(scope="module")
def model():
    return OpenSetClassifier().fit(ROWS.text, ROWS.label).model_


def traffic(seed, count, gap=2.0):
    """Six in ten texts are out of scope."""
    rng = np.random.default_rng(seed)
    labels = np.where(rng.random(count) < 0.6, OOS, rng.integers(10, size=count))
    classes = rng.normal(size=(count, 10)) + 3 * (labels[:, None] == np.arange(10))
    return Scores.of_classifier(classes, rng.normal(size=count) + gap * (labels == OOS)).against(
        labels
    )


def decided(rows, **goal):
    scores = LeftOutScores(rows, np.empty(0), np.full(len(rows.labels), Origin.TRAFFIC))
    return Goal(Objective.EER, **goal).fit(scores, list("abcdefghij"))


def test_a_named_precision_is_held_on_new_texts_and_sure_answers_are_right():
    fresh, found = traffic(99, 20_000), []
    assert decided(traffic(0, 400)).metrics(decided(traffic(0, 400))(fresh)).precision < 0.8
    for seed in range(8):
        decision = decided(traffic(seed, 400), min_precision=0.85)
        shown = decision(fresh)
        is_right = shown.is_right(decision.threshold)
        assert decision.precision_point.is_held
        assert (
            shown.is_rejected(decision.threshold) == (shown.oos_score > decision.threshold)
        ).all()
        found.append((decision.metrics(shown).precision, is_right[~shown.is_unsure].mean()))
    assert np.mean(np.array(found) >= 0.83) >= 0.85 and np.mean(found) < 0.92


def test_a_precision_that_cannot_be_held_says_what_can_and_calls_no_label_sure():
    decision = decided(rows := traffic(0, 150, gap=0.3), min_precision=0.99)
    point, shown = decision.precision_point, decision(rows)
    assert not point.is_held and point.can_hold < 0.99 and "cannot be held" in str(point)
    assert shown.is_unsure[~shown.is_rejected(decision.threshold)].all()
    with pytest.raises(InputError, match="cannot keep a --max-frr"):
        Goal(target_rate=TargetRate("frr", 0.1), min_precision=0.9)


def test_data_that_is_traffic_gives_the_live_figures():
    learnt, later = TRAFFIC[::2], TRAFFIC[1::2]
    model = OpenSetClassifier(data_is_traffic=True).fit(learnt.text, learnt.label).model_
    live, true = (
        live_rates(model.fitted),
        model.score(later.text, later.label).rates(model.threshold),
    )
    assert live.oos_share == pytest.approx(np.mean(learnt.label == "oos"), abs=0.07)
    assert live.precision == pytest.approx(true.precision, abs=0.12)


@pytest.mark.parametrize(
    ("text", "is_sure"),
    [
        ("how do I cancel my membership", True),
        ("a recipe for lentil soup", True),
        ("my bike will not unlock", True),
        ("I decided not to cancel my membership", False),
        ("Cancel my membership. No, forget it.", False),
        ("मेरी सदस्यता रद्द करो", False),
        ("quiero cancelar mi suscripción ahora", False),
    ],
)
def test_a_sign_of_doubt_makes_an_answer_unsure_unless_its_class_shares_it(model, text, is_sure):
    assert model.predict([text])[0].sure == is_sure


def test_a_part_that_gets_no_answer_is_listed(model):
    text = "Hi! How much is a day pass? My cat has been kidnapped."
    stray, two = model.predict([text, "How much is a day pass? I forgot my password."])
    assert (stray.label, stray.unhandled, stray.sure) == (
        "pricing",
        ["My cat has been kidnapped."],
        False,
    )
    assert (len(two.requests), two.unhandled) == (2, [])


def test_a_shortlist_has_five_classes_at_most_and_its_coverage_is_true(model):
    decision = model.fitted.decision
    wide = replace(decision, confidence=replace(decision.confidence, shortlist_gap=9.0))
    model, known = (
        replace(model, fitted=replace(model.fitted, decision=wide)),
        TRAFFIC[TRAFFIC.label.isin(model.classes)],
    )
    lists = [each.shortlist for each in model.predict(known.text)]
    assert set(map(len, lists)) == {5}
    coverage = np.mean([label in each for label, each in zip(known.label, lists, strict=True)])
    assert wide.shortlist_coverage(model.score(known.text, known.label)) == pytest.approx(coverage)


def test_only_limits_the_answer_and_forces_none(model):
    texts = (
        "how much is a day pass",
        "cancel my membership",
        "How much is a day pass? I forgot my password.",
    )
    allowed, other, both = model.predict(texts, only=["pricing", "lost_item"])
    assert (allowed.label, other.label, other.reason) == ("pricing", None, "excluded")
    assert other.oos_score > other.threshold and {each.label for each in other.ranking} == {
        "pricing",
        "lost_item",
    }
    assert ([each.label for each in both.requests], both.unhandled) == (
        ["pricing"],
        ["I forgot my password."],
    )
    with pytest.raises(InputError, match="no class 'Pricing'"):
        model.predict(texts, only=["Pricing"])
