"""A classifier, with validation scores that can be believed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from oos_trainers.classifier import Classifier
from oos_trainers.metrics import Scored
from oos_trainers.parts import Part
from oos_trainers.problem import Problem
from oos_trainers.text import digests

FOLDS: Final = 4


@dataclass(frozen=True)
class Candidate(Part, kind="candidate"):
    classifier: Classifier
    validation: Scored
    """Each row as scored by a classifier that had not learnt from it."""


def cross_fitted(
    fit: Callable[[Problem, int], Iterator[Classifier]], problem: Problem, seed: int
) -> Iterator[Candidate]:
    """For a `fit` that reads the validation rows. Each is scored by a refit without its fold."""
    rows = problem.validation
    fold_of = digests(rows.inputs.texts) % FOLDS
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    original_order = np.argsort(np.argsort(fold_of, kind="stable"))
    without = [fit(replace(problem, validation=rows[~fold]), seed) for fold in folds]
    for whole, *others in zip(fit(problem, seed), *without, strict=True):
        scored = [other.score(rows[fold]) for other, fold in zip(others, folds, strict=True)]
        yield Candidate(whole, Scored.joined(scored)[original_order])
