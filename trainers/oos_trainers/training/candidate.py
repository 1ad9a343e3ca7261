"""A trained classifier with its left-out scores, and how a method gets those by retraining."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.base import Detector
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.training.problem import Problem

ClassifierT = TypeVar("ClassifierT", Classifier, Ensemble)


@dataclass(frozen=True)
class Candidate(Generic[ClassifierT]):
    classifier: ClassifierT
    """It has learnt the training and the validation rows."""
    score_left_out: Callable[[], LeftOutScores]
    """It may have to train again for each fold, so it is called only if the scores are needed."""
    kept: tuple[Detector, ...] = ()
    """What the trial's `Recipe` is to keep."""
    start_codes: Floats | None = None
    """For CES, the codes that it began with."""

    @cached_property
    def scores(self) -> LeftOutScores:
        return self.score_left_out()


def cross_fitted(
    fit: Callable[[Problem, int], Iterator[Classifier]], problem: Problem, seed: int
) -> Iterator[LeftOutScores]:
    """Train without each fold of rows and each fold of classes, and yield each step's scores."""
    rows, row_folds, class_folds = problem.validation, problem.row_folds, problem.class_folds
    in_scope, whole = rows[~rows.is_oos], problem.leaving_out(np.zeros(len(rows), bool))
    unseen_folds = problem.unseen_folds

    def scores(smaller: Problem, left_out: Rows) -> Iterator[LabelledScores]:
        return (classifier.score(left_out) for classifier in fit(smaller, seed))

    by_rows = [
        scores(problem.leaving_out(row_folds == fold), rows[row_folds == fold])
        for fold in np.unique(row_folds)
    ]
    by_classes = [
        scores(
            whole.with_known_classes(np.flatnonzero(class_folds != fold)),
            in_scope[unseen_folds == fold],
        )
        for fold in np.unique(unseen_folds)
    ]
    for step in zip(*by_rows, *by_classes, strict=True):
        unseen = [part.oos_score for part in step[len(by_rows) :]]
        yield from_folds(problem, step[: len(by_rows)], unseen)


def from_folds(
    problem: Problem, by_rows: Sequence[LabelledScores], by_classes: Sequence[Floats]
) -> LeftOutScores:
    """Put scores that come fold by fold back in the order of their rows."""
    rows, in_scope = (
        np.argsort(np.argsort(folds, kind="stable"))
        for folds in (problem.row_folds, problem.unseen_folds)
    )
    is_fair = ~problem.is_reviewed[~problem.validation.is_oos]
    return LeftOutScores(
        LabelledScores.concatenate(by_rows)[rows],
        np.concatenate(by_classes)[in_scope][is_fair],
        np.flatnonzero(problem.is_reviewed),
    )
