"""How a method is trained and scored, so that all trials of a search can be compared."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np

from oos_trainers.calibration.threshold import threshold_for_objective
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.methods.base import Method
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model_selection.held_out import (
    MIN_OOS_ROWS,
    hold_out_classes,
    needs_held_out_classes,
)
from oos_trainers.training.candidate import Candidate, TrialScores
from oos_trainers.training.problem import Problem

ENOUGH_VALIDATION_ROWS: Final = 3000


@dataclass(frozen=True)
class Evaluation:
    """The rows that trials train on, and the rows that they are ranked by."""

    problem: Problem
    held_out_classes: tuple[str, ...] = ()
    """The classes that `problem` lacks, because they play the part of out-of-scope rows."""
    held_out_rows: Rows | None = None

    by_unseen_classes: bool = False
    """Whether trials are ranked by leaving out each class in turn, in closed form."""

    @classmethod
    def of(cls, problem: Problem, seed: int) -> Self:
        """Hold classes out if the validation rows have too few out-of-scope rows of their own."""
        if not needs_held_out_classes(problem.validation):
            return cls(problem)
        smaller, rows = hold_out_classes(problem, seed)
        return cls(smaller, tuple(sorted(set(problem.classes) - set(smaller.classes))), rows)

    @classmethod
    def for_methods(
        cls, methods: Iterable[type[Method]], problem: Problem, seed: int, rows_are_alike: bool
    ) -> Self:
        """Rank by unseen classes if every method can score them. Otherwise as `of` does.

        `rows_are_alike` says that the training and validation rows were cut from one file. Then the
        left-out scores of training rows are as good a guide as those of validation rows.
        """
        if not all(method.scores_unseen_classes for method in methods):
            return cls.of(problem, seed)
        if rows_are_alike:
            problem = _with_more_validation_rows(problem)
        return cls(problem, by_unseen_classes=True)

    def candidates(self, method: Method, seed: int) -> Iterator[Candidate]:
        """Train the method, and yield each step with its scores on the rows that rank it."""
        return map(self.completed, method.candidates(self.problem, seed))

    def completed(self, candidate: Candidate) -> Candidate:
        """Give a candidate exactly the scores that this evaluation ranks by."""
        if self.by_unseen_classes:
            return candidate
        scores = [candidate.validation]
        if self.held_out_rows:
            scores.append(candidate.classifier.score(self.held_out_rows))
        return replace(candidate, validation=LabelledScores.concatenate(scores), unseen=None)


def _with_more_validation_rows(problem: Problem) -> Problem:
    """Append training rows to the validation rows. Each class keeps at least one."""
    train, room = problem.train, max(0, ENOUGH_VALIDATION_ROWS - len(problem.validation))
    order = np.argsort(digests(train.inputs.texts), kind="stable")
    firsts = np.unique(train.labels[order], return_index=True)[1]
    spare = np.delete(order, firsts)
    is_moved = np.isin(np.arange(len(train)), spare[problem.are_fair(train)[spare]][:room])
    return replace(problem, train=train[~is_moved], validation=problem.validation + train[is_moved])


def measured_scores(scores: TrialScores) -> LabelledScores:
    """The scores that rates are reported on. Unseen classes count only for lack of OOS rows."""
    if scores.unseen is None or scores.validation.is_oos.sum() >= MIN_OOS_ROWS:
        return scores.validation
    return scores.with_unseen_classes


def operating_threshold(scores: TrialScores, objective: Objective) -> float:
    """The threshold at the objective's operating point, with tomorrow's topics in mind.

    An out-of-scope row is easy to reject when other rows of its topic were learnt. So if there are
    scores of unseen classes too, they make up a sixth of the out-of-scope rows that count.
    """
    measured = measured_scores(scores)
    oos_score, is_oos = measured.oos_score, measured.is_oos
    if scores.unseen is not None:
        count = math.ceil(is_oos.sum() / 5)
        unseen = np.quantile(scores.unseen, (np.arange(count) + 0.5) / count)
        oos_score, is_oos = np.append(oos_score, unseen), np.append(is_oos, np.ones(count, bool))
    return threshold_for_objective(ErrorCurve(oos_score, is_oos), objective)


def ranking_loss(scores: TrialScores, objective: Objective) -> float:
    """The number by which steps and trials are ranked. Lower is better.

    The out-of-scope rows at hand show today's topics, and unseen classes stand for tomorrow's. If
    there are scores of both, each counts for half.
    """
    loss = validation_loss(measured_scores(scores), objective)
    if scores.unseen is None:
        return loss
    return (loss + validation_loss(scores.with_unseen_classes, objective)) / 2


def validation_loss(scores: LabelledScores, objective: Objective) -> float:
    if not np.isfinite(scores.oos_score).all():
        raise FloatingPointError("Training diverged: some scores are not finite.")
    return float(objective.loss(scores.curve, float(scores.mislabelled.mean())))


def step_metrics(
    candidate: Candidate, objective: Objective, test: Rows | None = None
) -> dict[str, float]:
    """The loss, the threshold that the objective asks for, and the rates at that threshold.

    A sweep also gives its `test` rows, whose rates get the prefix `fresh_` and pick nothing.
    """
    loss, scores = ranking_loss(candidate.scores, objective), measured_scores(candidate.scores)
    threshold = operating_threshold(candidate.scores, objective)
    metrics = {"loss": loss, "threshold": threshold, **scores.rates(threshold).rates()}
    if test:
        metrics |= candidate.classifier.score(test).rates(threshold).rates("fresh_")
    return metrics
