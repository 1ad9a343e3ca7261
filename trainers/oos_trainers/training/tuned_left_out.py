"""Left-out scores of a tuned encoder, which flatters any row or class that it has learnt.

The closed form can make a head forget a row, but not an encoder. So one more adapter is tuned for
each fold. It lacks that fold of the classes, and a third of the other classes' validation rows.
Every row then has one adapter that knows its class but not the row, and one that knows neither.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.label_sets import OOS, in_order
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.heads.base import Activations
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.training.blended_ridge import RidgeFit
from oos_trainers.training.candidate import LeftOutFits
from oos_trainers.training.problem import FOLDS, Problem

Tune: TypeAlias = Callable[[Inputs], Inputs]
"""Adds one adapter's vectors to inputs."""


def adapter_folds(problem: Problem) -> Ints:
    """For each validation row, the adapter that has learnt its class, and not the row.

    It depends only on the row's text and class, so it holds as rows and classes are added.
    """
    validation = problem.validation
    twins = problem.twins[len(problem.twins) - len(validation) :]
    ahead = 1 + (twins % (FOLDS - 1)).astype(np.int64)
    folds = problem.class_folds[validation.labels] + ahead
    # A row with several classes takes the next adapter that has them all, if there is one.
    lacks = np.array([problem.has_class_in(fold, validation) for fold in range(FOLDS)])
    choices = (folds + np.arange(FOLDS)[:, None]) % FOLDS
    return np.asarray((folds + np.take_along_axis(lacks, choices, axis=0).argmin(axis=0)) % FOLDS)


def rows_of_adapter(problem: Problem, fold: int) -> Rows:
    """What the fold's adapter may learn. The rows keep their labels of the other folds."""
    rows = problem.leaving_out(adapter_folds(problem) == fold).train
    sets = np.where(problem.class_folds[rows.label_sets] == fold, OOS, rows.label_sets)
    rows = replace(rows, label_sets=in_order(sets))
    return rows[~rows.is_oos]


def tuned_problem(problem: Problem, tune: Tune) -> Problem:
    def tuned(rows: Rows) -> Rows:
        return replace(rows, inputs=tune(rows.inputs))

    negatives = tuned(problem.negatives) if problem.negatives else None
    return replace(
        problem,
        train=tuned(problem.train),
        validation=tuned(problem.validation),
        negatives=negatives,
    )


def with_left_out_rows(fit: RidgeFit, by_fold: Sequence[RidgeFit], problem: Problem) -> RidgeFit:
    """Give the fit that ships the activations of the folds' fits, which are the honest ones."""

    def chosen(each: Sequence[Activations], folds: Ints) -> Activations:
        return Activations.concatenate(each)[folds * len(folds) + np.arange(len(folds))]

    return replace(
        fit,
        validation=chosen([each.validation for each in by_fold], adapter_folds(problem)),
        unseen=chosen([each.unseen for each in by_fold], problem.unseen_folds),
    )


@dataclass(frozen=True)
class TunedLeftOut(LeftOutFits):
    whole: LeftOutFits
    """Of the fit that `with_left_out_rows` gave."""
    by_fold: Sequence[LeftOutFits]
    tunes: Sequence[Tune]

    def scores(self) -> LeftOutScores:
        return self.whole.scores()

    def without_rows(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        folds = adapter_folds(self.problem)[rows]
        found = DetectorOutput.concatenate(
            [
                self.by_fold[n].without_rows(
                    fold, self.tunes[n](inputs[folds == n]), rows[folds == n]
                )
                for n in np.unique(folds)
            ]
        )
        order = np.argsort(np.argsort(folds, kind="stable"))
        return DetectorOutput(found.classes[order], found.oos[order])

    def without_classes(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        return self.by_fold[fold].without_classes(fold, self.tunes[fold](inputs), rows)
