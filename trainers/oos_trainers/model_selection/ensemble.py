"""Averages trials of `fusion`, which share their rows, into one classifier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final, cast

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.detectors.averaged import AveragedScores
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.methods.base import Method
from oos_trainers.model.classifier import Classifier
from oos_trainers.model_selection.evaluation import ranking_loss
from oos_trainers.training.candidate import Candidate, TrialScores
from oos_trainers.training.problem import Problem

MAX_ADDED: Final = 4
MIN_GAIN: Final = 0.005
"""A trial joins only if it lowers the ensemble's loss by this share."""
MAX_ROWS_IN_ALL: Final = 40_000
"""The limit on members times learnt rows, which bounds the size and the speed of the model."""


@dataclass(frozen=True)
class Member:
    """A finished trial without its weights, which are quicker to fit again than to keep."""

    number: int
    method: Method
    seed: int
    best_step: int
    scores: TrialScores
    is_in_portfolio: bool = False


def pick_members(trials: Sequence[Member], problem: Problem) -> list[Member]:
    """Start from the portfolio, and add trials greedily while they lower the loss.

    Members have equal weights, and the portfolio always stays. Both keep the ensemble from fitting
    the noise of the validation rows. The members are returned best first.
    """

    def loss(members: Sequence[Member]) -> float:
        return ranking_loss(averaged([member.scores for member in members]), problem.objective)

    limit = max(1, MAX_ROWS_IN_ALL // (len(problem.train) + len(problem.validation)))
    portfolio = [trial for trial in trials if trial.is_in_portfolio]
    members = sorted(portfolio, key=lambda trial: trial.number)[:limit]
    others = [trial for trial in trials if not trial.is_in_portfolio]
    for _ in range(min(MAX_ADDED, limit - len(members), len(others))):
        losses = [loss([*members, trial]) for trial in others]
        if members and min(losses) >= (1 - MIN_GAIN) * loss(members):
            break
        members.append(others.pop(int(np.argmin(losses))))
    return sorted(members, key=lambda member: loss([member]))


def averaged(scores: Sequence[TrialScores]) -> TrialScores:
    """The scores that `AveragedScores` would give. The codes are the first member's."""

    def mean(arrays: Iterable[Floats | None]) -> Floats:
        return np.asarray(np.mean([array for array in arrays if array is not None], axis=0))

    output = DetectorOutput(
        classes=mean(each.validation.class_scores for each in scores),
        oos=mean(each.validation.oos_score for each in scores),
    )
    validation = output.against(scores[0].validation.labels)
    return TrialScores(scores[0].codes, validation, mean(each.unseen for each in scores))


@dataclass(frozen=True)
class Ensemble:
    members: Sequence[Member]
    problem: Problem

    @cached_property
    def candidate(self) -> Candidate:
        """Its scores are the trials' own, because only those are cross-fitted where CES ran."""
        scores = averaged([member.scores for member in self.members])
        return Candidate(self.refit(self.problem).classifier, scores.validation, scores.unseen)

    def refit(self, problem: Problem) -> Candidate:
        return joined(
            [m.method.refit(problem, m.seed, m.best_step, m.scores.codes) for m in self.members]
        )


def joined(members: Sequence[Candidate]) -> Candidate:
    """One classifier that averages candidates of `fusion`, all fitted on the same problem."""
    heads = [cast(BlendedRidge, member.classifier.head) for member in members]
    head = replace(heads[0], regressions=tuple(each.regressions[0] for each in heads))
    detector = AveragedScores(tuple(member.classifier.detector for member in members))
    scores = averaged([member.scores for member in members])
    return Candidate(Classifier(scores.codes, head, detector), scores.validation, scores.unseen)
