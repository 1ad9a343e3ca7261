"""A trained classifier, with the fits that score each validation row without having learnt it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.training.problem import Problem

ClassifierT = TypeVar("ClassifierT", Classifier, Ensemble)


@dataclass(frozen=True)
class LeftOutFits(ABC):
    """Scores any text as if some of a problem's rows had not been learnt."""

    problem: Problem

    @abstractmethod
    def without_rows(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        """Each input comes from one of the validation `rows`, which are all in this fold."""

    @abstractmethod
    def without_classes(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        """The rows' classes are in this fold. There are scores only for the other folds'."""

    def scores(self) -> LeftOutScores:
        """The scores of the validation rows themselves."""
        rows = self.problem.validation
        by_rows = [
            self.without_rows(fold, rows.inputs[at], at).against(rows.label_sets[at])
            for fold, at in self.problem.rows_by_fold.items()
        ]
        by_classes = [
            self.without_classes(fold, rows.inputs[at], at).oos
            for fold, at in self.problem.rows_by_class_fold.items()
        ]
        return from_folds(self.problem, by_rows, by_classes)


@dataclass(frozen=True)
class Candidate(Generic[ClassifierT]):
    classifier: ClassifierT
    """It has learnt the training and the validation rows."""
    fit_left_out: Callable[[], LeftOutFits]
    """It may have to train again for each fold, so it is called only if the fits are needed."""
    kept: tuple[Component, ...] = ()
    """What the trial's `Recipe` is to keep."""
    start_codes: Floats | None = None
    """For CES, the codes that it began with."""

    @cached_property
    def left_out(self) -> LeftOutFits:
        return self.fit_left_out()

    @cached_property
    def scores(self) -> LeftOutScores:
        return self.left_out.scores()


@dataclass(frozen=True)
class Preview:
    """A cheap measure of a long training that has no classifier yet, by which ASHA can stop it."""

    codes: Floats
    scores: LeftOutScores
    """Of a sample of the validation rows. They compare only with other previews'."""


@dataclass(frozen=True)
class CrossFits(LeftOutFits):
    """A classifier for each fold of rows, and one for each fold of classes."""

    by_rows: Mapping[int, Classifier]
    by_classes: Mapping[int, Classifier]

    def without_rows(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        return self.by_rows[fold](inputs)

    def without_classes(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        return self.by_classes[fold](inputs)


@dataclass(frozen=True)
class TrainedFolds(Component, kind="trained-folds"):
    """A trial's classifiers, which spare the search from training them again. No model has them."""

    whole: Classifier
    by_rows: tuple[Classifier, ...]
    by_classes: tuple[Classifier, ...]
    problem_digest: str

    @classmethod
    def of(cls, whole: Classifier, fits: CrossFits) -> Self:
        folds = tuple(fits.by_rows.values()), tuple(fits.by_classes.values())
        return cls(whole, *folds, fits.problem.digest)

    def candidate(self, problem: Problem) -> Candidate[Classifier]:
        by_rows = dict(zip(problem.rows_by_fold, self.by_rows, strict=True))
        by_classes = dict(zip(problem.rows_by_class_fold, self.by_classes, strict=True))
        return Candidate(self.whole, lambda: CrossFits(problem, by_rows, by_classes))


def cross_fitted(
    fit: Callable[[Problem, int], Iterator[Classifier]], problem: Problem, seed: int
) -> Iterator[CrossFits]:
    """Train without each fold of rows and each fold of classes, all a step at a time."""
    row_folds, class_folds = problem.rows_by_fold, problem.rows_by_class_fold
    smaller = [*map(problem.without_rows, row_folds), *map(problem.without_classes, class_folds)]
    for step in zip(*(fit(each, seed) for each in smaller), strict=True):
        by_rows = dict(zip(row_folds, step, strict=False))
        yield CrossFits(problem, by_rows, dict(zip(class_folds, step[len(by_rows) :], strict=True)))


def from_folds(
    problem: Problem, by_rows: Sequence[LabelledScores], by_classes: Sequence[Floats]
) -> LeftOutScores:
    """Put scores that come fold by fold back in the order of their rows."""
    rows, unseen = (
        np.argsort(np.argsort(folds, kind="stable"))
        for folds in (problem.row_folds, problem.unseen_folds)
    )
    is_counted = problem.counts_in_rates[problem.can_be_unseen]
    return LeftOutScores(
        LabelledScores.concatenate(by_rows)[rows],
        np.concatenate(by_classes)[unseen][is_counted],
        problem.validation.origins,
    )
