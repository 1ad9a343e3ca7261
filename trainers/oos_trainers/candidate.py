"""A classifier, with validation scores that can be believed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from oos_trainers.classifier import Classifier
from oos_trainers.methods.base import Method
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


def candidates(method: Method, problem: Problem, seed: int) -> Iterator[Candidate]:
    """A candidate for each step of the method."""
    if method.learns_from_validation:
        return _cross_fitted(method, problem, seed)
    return (Candidate(step, step.score(problem.validation)) for step in method.fit(problem, seed))


def _cross_fitted(method: Method, problem: Problem, seed: int) -> Iterator[Candidate]:
    rows = problem.validation
    fold_of = digests(rows.inputs.texts) % FOLDS
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    original_order = np.argsort(np.argsort(fold_of, kind="stable"))
    without = [method.fit(replace(problem, validation=rows[~fold]), seed) for fold in folds]
    for whole, *others in zip(method.fit(problem, seed), *without, strict=True):
        scored = [other.score(rows[fold]) for other, fold in zip(others, folds, strict=True)]
        yield Candidate(whole, Scored.joined(scored)[original_order])
