"""Choices that need more than a lower loss: tuned encoders, and another trust in a teacher."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from oos_trainers.core.origins import Use, may
from oos_trainers.methods.fusion import Fusion
from oos_trainers.metrics.intervals import leads_in_loss
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.ensemble import is_tuned, pick_members, scores_together
from oos_trainers.model_selection.trial import FinishedTrial, run_trial
from oos_trainers.training.blended_ridge import NO_TRUST
from oos_trainers.training.problem import Problem

MAX_TUNED_ENCODERS: Final = 3


@dataclass(frozen=True)
class Finalist:
    """An ensemble that might ship. Frozen members share their embeddings, and so cost little."""

    members: tuple[int, ...]
    tuned_encoders: int
    scores: LeftOutScores


def finalists(
    trials: Mapping[int, FinishedTrial], portfolio: Sequence[int], problem: Problem
) -> list[Finalist]:
    """The best ensemble of frozen trials, and then that with one more tuned trial at a time."""
    frozen = {number: trial.scores for number, trial in trials.items() if not is_tuned(trial)}
    members = tuple(pick_members(frozen, portfolio, problem)) if frozen else ()

    def finalist(members: tuple[int, ...]) -> Finalist:
        scores = scores_together([trials[number] for number in members])
        return Finalist(members, len(set(members) - set(frozen)), scores)

    found = [finalist(members)] if members else []
    for _ in range(min(MAX_TUNED_ENCODERS, len(trials) - len(frozen))):
        larger = (finalist((*members, n)) for n in trials if n not in (*frozen, *members))
        found.append(min(larger, key=lambda each: each.scores.loss(problem.objective)))
        members = found[-1].members
    return found


def cheapest_of_the_best(by_cost: Sequence[Finalist], objective: Objective) -> Finalist:
    """The cheapest whose loss is within one paired standard error of the least (Breiman 1984)."""
    best = min(by_cost, key=lambda each: each.scores.loss(objective))
    return next(f for f in by_cost if f is best or not _is_behind(f.scores, best.scores, objective))


def screened_distrust(problem: Problem) -> float:
    """How far to trust a teacher's rows: as usual, unless people's rows clearly say otherwise."""
    if may(Use.RANK, problem.all_rows.origins).all():
        return Fusion.distrust
    usual, *others = (
        run_trial(Fusion(distrust=each), problem, 0) for each in (Fusion.distrust, 1, 25, NO_TRUST)
    )
    best = min(others, key=lambda trial: trial.scores.loss(problem.objective))
    is_clear = _is_behind(usual.scores, best.scores, problem.objective, errors=2)
    return float((best if is_clear else usual).recipe.params["distrust"])


def _is_behind(
    scores: LeftOutScores, best: LeftOutScores, objective: Objective, errors: int = 1
) -> bool:
    pairs = zip(best.parts_of_loss, scores.parts_of_loss, strict=True)
    leads = [
        share * leads_in_loss(ahead, behind, objective) for (share, ahead), (_, behind) in pairs
    ]
    return bool(
        scores.loss(objective) - best.loss(objective) > errors * np.sum(leads, axis=0).std()
    )
