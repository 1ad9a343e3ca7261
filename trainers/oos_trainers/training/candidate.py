"""A trained classifier with its out-of-sample validation scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.rows import OOS
from oos_trainers.core.text import digests
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem

FOLDS: Final = 4


@dataclass(frozen=True)
class TrialScores(Component, kind="trial-scores"):
    """A candidate without its weights: all that is needed to rank it, and to average it."""

    codes: Floats
    validation: LabelledScores
    unseen: Floats | None

    @property
    def with_unseen_classes(self) -> LabelledScores:
        """The in-scope validation rows, and the rows of left-out classes as out-of-scope rows."""
        assert self.unseen is not None, "The method scores unseen classes."
        labels, validation = np.full(len(self.unseen), OOS), self.validation
        unseen = LabelledScores(labels, np.zeros_like(labels), self.unseen)
        return LabelledScores.concatenate([validation[~validation.is_oos], unseen])


@dataclass(frozen=True)
class Candidate(Component, kind="candidate"):
    classifier: Classifier
    validation: LabelledScores
    """The score of each validation row, from a classifier that had not learnt from that row."""
    unseen: Floats | None = None
    """Out-of-scope scores of validation rows, each from a classifier without the row's class."""
    start_codes: Floats | None = None
    """For CES, the codes that it began with."""

    @property
    def scores(self) -> TrialScores:
        return TrialScores(self.classifier.codes, self.validation, self.unseen)


def cross_fitted(
    fit: Callable[[Problem, int], Iterator[Classifier]], problem: Problem, seed: int
) -> Iterator[Candidate]:
    """Cross-fit a method whose `fit` learns from the validation rows.

    Each row is scored by a classifier that was refitted without the row's fold.
    """
    rows = problem.validation
    fold_of = digests(rows.inputs.texts) % FOLDS
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    original_order = np.argsort(np.argsort(fold_of, kind="stable"))
    without = [fit(replace(problem, validation=rows[~fold]), seed) for fold in folds]
    for whole, *others in zip(fit(problem, seed), *without, strict=True):
        scored = [other.score(rows[fold]) for other, fold in zip(others, folds, strict=True)]
        yield Candidate(whole, LabelledScores.concatenate(scored)[original_order])
