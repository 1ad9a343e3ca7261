"""How a method is trained and scored, so that all trials of a search can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oos_trainers.calibration.threshold import threshold_for_objective
from oos_trainers.core.rows import Rows
from oos_trainers.methods.base import Method
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model_selection.held_out import hold_out_classes, needs_held_out_classes
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class Evaluation:
    """The rows that trials train on, and the rows that they are ranked by."""

    problem: Problem
    held_out_classes: tuple[str, ...] = ()
    """The classes that `problem` lacks, because they play the part of out-of-scope rows."""
    held_out_rows: Rows | None = None

    @classmethod
    def of(cls, problem: Problem, seed: int) -> Self:
        """Hold classes out if the validation rows have too few out-of-scope rows of their own."""
        if not needs_held_out_classes(problem.validation):
            return cls(problem)
        smaller, rows = hold_out_classes(problem, seed)
        return cls(smaller, tuple(sorted(set(problem.classes) - set(smaller.classes))), rows)

    def candidates(self, method: Method, seed: int) -> Iterator[Candidate]:
        """Train the method, and yield each step with its scores on the rows that rank it."""
        for candidate in method.candidates(self.problem, seed):
            if self.held_out_rows:
                both = [candidate.validation, candidate.classifier.score(self.held_out_rows)]
                candidate = Candidate(candidate.classifier, LabelledScores.concatenate(both))
            yield candidate


def validation_loss(scores: LabelledScores, objective: Objective) -> float:
    """The number by which steps and trials are ranked. Lower is better."""
    if not np.isfinite(scores.oos_score).all():
        raise FloatingPointError("Training diverged: some scores are not finite.")
    return float(objective.loss(scores.curve, float(scores.mislabelled.mean())))


def step_metrics(
    candidate: Candidate, objective: Objective, test: Rows | None = None
) -> dict[str, float]:
    """The loss, the threshold that the objective asks for, and the rates at that threshold.

    A sweep also gives its `test` rows, whose rates get the prefix `fresh_` and pick nothing.
    """
    scores = candidate.validation
    loss, threshold = (
        validation_loss(scores, objective),
        threshold_for_objective(scores.curve, objective),
    )
    metrics = {"loss": loss, "threshold": threshold, **scores.rates(threshold).rates()}
    if test:
        metrics |= candidate.classifier.score(test).rates(threshold).rates("fresh_")
    return metrics
