import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import Example
from oos_trainers.metrics.intervals import (
    RESAMPLES,
    metrics_with_intervals,
    rate_intervals,
)
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model_selection.gate import Contender, Gate
from tests.samples import TINY_TEXTS, labelled, tiny_model

GATE = Gate(Objective.EER)
LABELS = np.array([0, OOS] * 100)


def scored(gap, wrong=0, seed=0):
    best_class = (np.arange(len(LABELS)) < 2 * wrong).astype(int)
    noise = np.random.default_rng(seed).normal(size=len(LABELS))
    return labelled(LABELS, noise + gap * (LABELS == OOS), best_class)


def judge(new, old, gate=GATE, **options):
    """Scores stand for a model whose threshold is at their EER."""

    def contender(each):
        if isinstance(each, Contender):
            return each
        return Contender(each, float(np.median(each.oos_score)) if each.has_both_kinds else np.inf)

    return gate.judge(contender(new), contender(old), **options)


def test_a_lead_inside_the_noise_is_not_enough():
    new, old = scored(1.3, seed=1), scored(1.1)
    assert new.curve.eer() < old.curve.eer()
    assert not judge(new, old).promoted
    assert not judge(old, old).promoted
    assert judge(scored(2.5, seed=1), old).promoted


def test_better_detection_does_not_buy_worse_labels():
    old = Contender(scored(1), 0.5, TargetRate("frr", 0.5))
    assert judge(scored(3, wrong=2), old).promoted
    assert "ISER is 0.030" in judge(scored(3, wrong=3), old).reason
    assert judge(scored(3, wrong=3), old, replace(GATE, iser_tolerance=0.05)).promoted


def test_without_out_of_scope_rows_the_labels_decide():
    verdict = judge(scored(0)[LABELS == 0], scored(0, wrong=10)[LABELS == 0])
    assert verdict.promoted
    assert "its ISER is" in verdict.reason


def test_the_threshold_counts_both_ways_unless_the_user_named_a_rate():
    sound, strict = Contender(scored(3), 1.5), Contender(scored(3), -0.3)
    assert judge(sound, strict).promoted
    assert not judge(Contender(scored(5), -1), sound).promoted
    named = replace(strict, target_rate=TargetRate("far", 0.01))
    assert "--max-far 0.01" in judge(replace(sound, threshold=2.5), named).reason
    assert judge(replace(named, scores=scored(5)), sound).promoted
    assert judge(replace(sound, target_rate=TargetRate("frr", 0.1)), strict).promoted


def test_a_lead_must_outlast_the_optimism_of_picking():
    new, old = Contender(scored(1.6), 0.8), Contender(scored(1.1), 0.55)
    assert judge(new, old).promoted
    assert not judge(replace(new, optimism=0.08), old).promoted
    assert judge(replace(new, optimism=0.08), replace(old, optimism=0.08)).promoted


def test_reviewed_rows_promote_a_model_that_is_no_worse():
    assert judge(scored(2), scored(2), new_labels=50).promoted
    assert not judge(scored(1), scored(2), new_labels=50).promoted


def test_rows_of_live_traffic_outrank_made_up_ones():
    is_live = np.arange(400) >= 200
    good_on_live, good_on_file = (
        LabelledScores.concatenate(p) for p in ([scored(1), scored(4)], [scored(4), scored(1)])
    )
    verdict = judge(good_on_live, good_on_file, is_live=is_live)
    assert verdict.promoted and "on 200 rows of live traffic" in verdict.reason
    assert not judge(good_on_file, good_on_live, is_live=is_live, new_labels=50).promoted


def test_a_model_that_only_ever_loses_or_ties_is_not_promoted_for_its_labels():
    in_scope, gate = LABELS == 0, replace(GATE, iser_tolerance=1)
    assert not judge(
        scored(0, wrong=2)[in_scope], scored(0)[in_scope], gate, new_labels=50
    ).promoted


def test_a_new_class_with_no_row_costs_only_the_rows_that_it_takes():
    labels, gate = np.arange(400) % 2, replace(GATE, iser_tolerance=0.02)
    old = labelled(labels, np.zeros(400), np.where(np.arange(400) < 3, 1 - labels, labels))
    new = labelled(labels, np.zeros(400), np.where(np.arange(400) < 3, 2, labels))
    assert judge(new, old, gate, new_labels=50).promoted


def test_lacking_a_class_counts_against_either_model(embedder):
    whole, lacking = tiny_model(embedder), tiny_model(embedder, classes=("greet", "greet"))
    rows = [Example(f"my bike number {n} is broken", "007") for n in range(8)]
    assert GATE.compare(whole, lacking, rows).promoted
    assert (
        "lacks 1 of the champion's classes, such as '007'"
        in GATE.compare(lacking, whole, rows).reason
    )


def test_rows_that_either_trained_on_do_not_count(embedder):
    model = tiny_model(embedder)
    assert (
        "too few"
        in GATE.compare(model, model, [Example(text, "greet") for text in TINY_TEXTS * 3]).reason
    )


@pytest.mark.parametrize("hits", [0, 3, 40])
def test_the_interval_of_a_count_is_wilsons(hits):
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    assert rate_intervals({"far": hits / 40}, 40, 40)["far"] == pytest.approx(tuple(expected))


def test_a_bootstrap_never_holds_all_its_samples_at_once():
    many = LabelledScores.concatenate([scored(2, seed=seed) for seed in range(100)])
    tracemalloc.start()
    rates = metrics_with_intervals(many, threshold=1)
    low, high = rates.intervals["eer"]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert low < rates.eer < high
    assert peak < 2 * RESAMPLES * many.oos_score.nbytes
