"""Tuned encoders: their targets, their left-out scores, and when one is worth its cost."""

from dataclasses import replace

import numpy as np
import pytest

from oos_trainers.core.geometry import unit_length
from oos_trainers.core.label_sets import OOS
from oos_trainers.encodings.codes import random_codes
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.targets import TARGETS, next_targets, screen_targets, start_targets
from oos_trainers.methods.fine_tune import FineTune
from oos_trainers.methods.fusion import Fusion
from oos_trainers.model.adapters import Adapters
from oos_trainers.model.ensemble import Recipe
from oos_trainers.model_selection.ensemble import TUNED_WEIGHT, scales_of
from oos_trainers.model_selection.finalists import cheapest_of_the_best, finalists
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.problem import FOLDS
from oos_trainers.training.tuned_left_out import adapter_folds, rows_of_adapter
from tests.samples import clusters, labelled, left_out_scores, toy_problem

PROBLEM = toy_problem(spread=0.4)
MEANS = unit_length(1 + np.random.default_rng(0).normal(size=(4, 16)))
CODES = random_codes(4, 10, seed=0)


def test_turned_codes_keep_their_angles_and_come_near_the_means():
    for kind, codes in (("orthogonal-means", np.eye(4)), ("random", unit_length(CODES))):
        targets = start_targets(kind, MEANS, CODES)
        assert targets @ targets.T == pytest.approx(codes @ codes.T, abs=1e-5)
        assert np.sum(targets * MEANS, axis=1).min() > 0.6


def test_only_ces_moves_its_targets_and_it_parts_them():
    moved = {kind: next_targets(kind, MEANS, MEANS) for kind in TARGETS}
    assert [kind for kind in TARGETS if not np.allclose(moved[kind], MEANS)] == ["ces"]
    assert np.sum(moved["ces"] @ moved["ces"].T) < np.sum(MEANS @ MEANS.T)


def test_the_screen_ranks_last_the_target_that_fights_the_embedding():
    def shifted(rows):  # The toy classes lie on the one-hot axes, so each is moved to the next.
        return replace(
            rows, inputs=replace(rows.inputs, vectors=np.roll(rows.inputs.vectors, 1, 1))
        )

    problem = replace(PROBLEM, train=shifted(PROBLEM.train), validation=shifted(PROBLEM.validation))
    outputs = LinearOutputs.left_out(Fusion().fit_head(problem), problem)
    assert list(screen_targets(problem, outputs, CODES))[-1] == "one-hot"


def test_a_rows_adapter_knows_its_class_and_not_the_row_even_as_classes_are_added():
    validation, folds = PROBLEM.validation, adapter_folds(PROBLEM)
    for fold in range(FOLDS):
        learnt, scored = rows_of_adapter(PROBLEM, fold), validation[folds == fold]
        assert set(learnt.labels) == {0, 1, 2, 3} - {fold} >= set(scored.labels) - {OOS}
        assert not set(learnt.inputs.texts) & set(scored.inputs.texts)
    grown = replace(
        PROBLEM, classes=(*PROBLEM.classes, "e"), validation=validation + clusters([4], 2)
    )
    assert np.array_equal(adapter_folds(grown)[:-1][~validation.is_oos], folds[~validation.is_oos])


def test_an_encoder_that_only_memorises_earns_nothing_on_left_out_rows():
    """Adapter n sends each text that it learnt to its class's axis, and any other to noise."""
    learnt = [*(rows_of_adapter(PROBLEM, n) for n in range(FOLDS)), PROBLEM.all_rows]
    memories = [dict(zip(r.inputs.texts, r.labels, strict=True)) for r in learnt]

    def encoder(texts, adapter):
        memory, vectors = memories[int(adapter[0])], []
        for text in texts:
            noise = unit_length(np.random.default_rng(list(text.encode())).normal(size=2000))
            vectors.append(np.eye(1, 2000, memory[text])[0] if text in memory else noise)
        return np.array(vectors, np.float32)

    *by_fold, whole = np.arange(FOLDS + 1.0)[:, None]
    recipe = Recipe("fine-tune", {}, 0, 0, (Adapters(whole, tuple(by_fold), np.eye(4)),))
    method = FineTune(tuned_share=1, spelling_share=0, word_share=0)
    candidate = method.refit(replace(PROBLEM, encoder=encoder), recipe)
    assert candidate.classifier.score(PROBLEM.validation).rates(0).iser == 0
    assert candidate.scores.validation.rates(0).iser > 0.5

    # The last fit reads the same texts one fold at a time, and must get the same scores.
    fold, rows = next(iter(PROBLEM.rows_by_fold.items()))
    again = candidate.left_out.without_rows(fold, PROBLEM.validation.inputs[rows], rows)
    assert again.oos == pytest.approx(candidate.scores.rows.oos_score[rows], abs=1e-3)


def trial(method, skill, seed):
    labels = np.repeat([0, OOS], 300)
    scores = np.random.default_rng(seed).normal(size=600) + skill * (labels == OOS)
    return FinishedTrial(
        Recipe(method, {}, 0, 0), left_out_scores(labelled(labels, scores), np.empty(0))
    )


@pytest.mark.parametrize(("skill", "seed", "shipped"), [(1.02, 0, 0), (3, 1, 1)])
def test_a_tuned_encoder_ships_only_if_it_can_be_told_from_the_frozen_model(skill, seed, shipped):
    frozen, tuned = trial("fusion", 1, 0), trial("fine-tune", skill, seed)
    if not shipped:  # It is a little better, by less than its own noise.
        noise = np.random.default_rng(5).normal(0, 0.3, 600) + 0.04 * tuned.scores.rows.is_oos
        rows = replace(tuned.scores.rows, oos_score=tuned.scores.rows.oos_score + noise)
        tuned = replace(tuned, scores=left_out_scores(rows, np.empty(0)))
    found = finalists({1: frozen, 2: tuned}, [1], PROBLEM)
    assert [(each.members, each.tuned_encoders) for each in found] == [((1,), 0), ((1, 2), 1)]
    assert found[1].scores.loss(PROBLEM.objective) < found[0].scores.loss(PROBLEM.objective)
    assert cheapest_of_the_best(found, PROBLEM.objective) is found[shipped]


def test_tuned_members_keep_their_weight_however_many_frozen_ones_there_are():
    trials = [trial("fusion", 1, n) for n in range(6)] + [trial("fine-tune", 1, 9)]
    *frozen, tuned = (scale.weight for scale in scales_of(trials))
    assert tuned / (tuned + sum(frozen)) == pytest.approx(TUNED_WEIGHT)


def test_the_screen_finds_nothing_in_noise():
    """Targets that were made orthogonal to the unseen classes' means would seem to detect them."""

    def noise(rows, seed):
        vectors = unit_length(np.random.default_rng(seed).normal(size=(len(rows), 200)))
        return replace(rows, inputs=replace(rows.inputs, vectors=vectors.astype(np.float32)))

    problem = replace(
        PROBLEM, train=noise(PROBLEM.train, 0), validation=noise(PROBLEM.validation, 1)
    )
    outputs = LinearOutputs.left_out(
        Fusion(spelling_share=0, word_share=0).fit_head(problem), problem
    )
    assert min(screen_targets(problem, outputs, CODES).values()) > 0.45
