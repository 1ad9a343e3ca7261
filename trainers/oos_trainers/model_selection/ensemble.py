"""Picks the trials that a model averages, and fits them again. Every refit goes through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.rows import Inputs
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.intervals import resampled_errors
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.ensemble import Ensemble, Recipe, Scale, mean_output, weighted_mean
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.candidate import Candidate, LeftOutFits, TrainedFolds
from oos_trainers.training.problem import Problem

MAX_CHANGES: Final = 4
MIN_GAIN: Final = 0.001
"""A trial joins only if it lowers the ensemble's loss by this much. Less is one or two rows."""
MAX_ROWS_IN_ALL: Final = 40_000
"""The limit on members times learnt rows, which bounds the size and the speed of the model."""
PRIOR_SPREAD_ROWS: Final = 5
TUNED_WEIGHT: Final = 1 / 3
"""A tuned encoder forgets some of what tells a new topic, so the frozen ones keep the majority."""


def pick_members(
    trials: Mapping[int, LeftOutScores], portfolio: Sequence[int], problem: Problem
) -> list[int]:
    """Start from the portfolio, and take trials greedily while they lower the loss.

    Members have equal weights, and one leaves only to make room in a full ensemble. Both keep it
    from fitting the noise of the validation rows. The members' numbers are returned best first.
    """
    scales = {number: scale_of(scores) for number, scores in trials.items()}

    @cache
    def loss(members: tuple[int, ...]) -> float:
        scores = averaged([trials[n] for n in members], [scales[n] for n in members])
        return scores.loss(problem.objective)

    limit = max(1, MAX_ROWS_IN_ALL // (len(problem.train) + len(problem.validation)))
    members = tuple(portfolio[:limit])
    for _ in range(MAX_CHANGES):
        staying = [members] if len(members) < limit else list(combinations(members, limit - 1))
        changed = [
            (*rest, number) for rest in staying for number in trials if number not in members
        ]
        best = min(changed, key=loss, default=members)
        if members and loss(best) >= loss(members) - MIN_GAIN:
            break
        members = best
    return sorted(members, key=lambda number: loss((number,)))


def scales_of(trials: Sequence[FinishedTrial]) -> list[Scale]:
    """A trial that is alone keeps its own scale. Tuned ones share `TUNED_WEIGHT` between them."""
    if len(trials) == 1:
        return [Scale()]
    kinds = [is_tuned(trial) for trial in trials]
    shares = {True: TUNED_WEIGHT, False: 1 - TUNED_WEIGHT}
    return [
        replace(scale_of(trial.scores), weight=shares[kind] / kinds.count(kind))
        for trial, kind in zip(trials, kinds, strict=True)
    ]


def is_tuned(trial: FinishedTrial) -> bool:
    return METHODS[trial.recipe.method].uses_encoder


def scores_together(trials: Sequence[FinishedTrial]) -> LeftOutScores:
    return averaged([trial.scores for trial in trials], scales_of(trials))


def scale_of(scores: LeftOutScores) -> Scale:
    """Standardise on the in-scope rows. With few of them, the unseen classes steady the spread."""
    in_scope, classes = scores.validation.in_scope_scores, scores.validation.class_scores
    variances = in_scope.var(), np.append(in_scope, scores.unseen).var()
    spread = np.sqrt(np.average(variances, weights=[len(in_scope), PRIOR_SPREAD_ROWS]))
    class_spread = np.ptp(classes[~scores.validation.is_oos], axis=1).mean()
    return Scale(float(in_scope.mean()), float(spread) or 1.0, float(class_spread) or 1.0)


def averaged(members: Sequence[LeftOutScores], scales: Sequence[Scale]) -> LeftOutScores:
    """The scores that an `Ensemble` of these members would give."""
    outputs = (DetectorOutput(m.rows.class_scores, m.rows.oos_score) for m in members)
    unseen = [scale.oos(member.unseen) for member, scale in zip(members, scales, strict=True)]
    rows = mean_output(outputs, scales).against(members[0].rows.label_sets)
    return LeftOutScores(rows, weighted_mean(unseen, scales), members[0].origins)


def refit(
    recipes: Sequence[Recipe], scales: Sequence[Scale], problem: Problem
) -> Candidate[Ensemble]:
    """Fit an ensemble on the problem of its trials, or on one with other rows or classes."""
    members = [METHODS[recipe.method](**recipe.params).refit(problem, recipe) for recipe in recipes]
    classifiers = tuple(member.classifier for member in members)
    kept = (
        replace(r, kept=tuple(k for k in r.kept or m.kept if not isinstance(k, TrainedFolds)))
        for r, m in zip(recipes, members, strict=True)
    )
    return Candidate(
        Ensemble(classifiers, tuple(scales), tuple(kept)),
        lambda: _AveragedFits(problem, [member.left_out for member in members], scales),
    )


@dataclass(frozen=True)
class _AveragedFits(LeftOutFits):
    members: Sequence[LeftOutFits]
    scales: Sequence[Scale]

    def without_rows(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        return mean_output((m.without_rows(fold, inputs, rows) for m in self.members), self.scales)

    def without_classes(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        outputs = (member.without_classes(fold, inputs, rows) for member in self.members)
        return mean_output(outputs, self.scales)


def optimism(winner: LabelledScores, unpicked_error: float, objective: Objective) -> float:
    """By about how much picking the winner flattered its error on the rows that picked it.

    `unpicked_error` is that of a trial that nothing selected. The winner's lead over it is taken
    for luck, up to one standard error.
    """
    lead = unpicked_error - objective.error(winner.curve)
    return float(np.clip(lead, 0, resampled_errors(winner, objective).std()))
