import numpy as np
import pytest

from oos_trainers.core.rows import OOS
from oos_trainers.methods.closed_form import Knn
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model_selection.evaluation import Evaluation, validation_loss
from oos_trainers.model_selection.picking import pick_winner
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.candidate import Candidate
from tests.samples import toy_problem


@pytest.mark.parametrize(
    ("gap", "held_out", "winner"), [(2.5, (), 1), (3.3, (), 2), (3.3, ("e",), 1)]
)
def test_the_default_is_left_only_on_evidence(gap, held_out, winner):
    labels, trials = np.array([0, OOS] * 150), []
    [classifier] = Knn().fit(toy_problem(), seed=0)
    for number, apart in ((1, 2.0), (2, gap)):
        scores = np.random.default_rng(number).normal(size=300) + apart * (labels == OOS)
        candidate = Candidate(classifier, LabelledScores(labels, np.zeros(300, int), scores))
        trials.append(FinishedTrial(number, Knn(), 0, 0, candidate, is_default=number == 1))
    trials.sort(key=lambda trial: validation_loss(trial.candidate.validation, Objective.EER))
    assert trials[0].number == 2
    picked, _ = pick_winner(trials, len(trials), Evaluation(toy_problem(), held_out))
    assert picked.number == winner
