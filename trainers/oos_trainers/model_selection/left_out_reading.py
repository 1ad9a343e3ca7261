"""Scores the validation texts as a model reads new ones, so that its figures describe all of it.

A trial's scores are its classifier's alone. Here a text is also corrected, cut into parts and put
to the rules, by a lexicon that has not learnt it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.rows import Inputs
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.cleaning import AsTyped, TextCleaner
from oos_trainers.features.embedder import Embedder
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.model.learnt_texts import LearntTexts
from oos_trainers.model.lexicon import Classify, Lexicon
from oos_trainers.model.model import Model
from oos_trainers.model.opposites import Opposites
from oos_trainers.model.reader import Reader
from oos_trainers.model.readings import SCORE_STEP, Reading, scores_of
from oos_trainers.training.candidate import LeftOutFits, from_folds
from oos_trainers.training.problem import Problem

BLOCK_ROWS: Final = 400
"""It bounds the memory that the parts' similarities to the learnt rows take."""


@dataclass(frozen=True)
class LeftOutReading:
    problem: Problem
    reader: Reader
    untaught: TextCleaner | AsTyped
    embedders: Sequence[Embedder]

    @classmethod
    def of(cls, model: Model, problem: Problem) -> Self:
        """Read as a finished model does."""
        fitted = model.fitted
        return cls(problem, fitted.reader, fitted.lexicon.cleaner.untaught(), model.embedders)

    def scores(self, fits: LeftOutFits) -> LeftOutScores:
        problem, labels = self.problem, self.problem.as_labelled(self.problem.validation).labels

        def without_classes(fold: int, inputs: Inputs, _: Ints) -> DetectorOutput:
            return fits.without_classes(fold, inputs)

        by_rows = [
            self.read(at, problem.without_rows(fold), partial(fits.without_rows, fold)).against(
                labels[at]
            )
            for fold, at in problem.rows_by_fold.items()
        ]
        by_classes = [
            self.read(at, problem.without_classes(fold), partial(without_classes, fold)).oos
            for fold, at in problem.rows_by_class_fold.items()
        ]
        return _finite(from_folds(problem, by_rows, by_classes))

    def read(self, rows: Ints, learnt: Problem, classify: Classify) -> DetectorOutput:
        """Read some validation rows, with the lexicon of a problem that lacks them."""
        lexicon = lexicon_of(learnt, self.untaught)
        blocks = np.array_split(rows, 1 + len(rows) // BLOCK_ROWS)
        return scores_of([r for block in blocks for r in self._mains(block, lexicon, classify)])

    def _mains(self, rows: Ints, lexicon: Lexicon, classify: Classify) -> list[Reading]:
        texts = self.problem.validation.inputs[rows].texts
        messages = lexicon.read(
            texts, self.reader, self.embedders, lambda inputs, at: classify(inputs, rows[at])
        )
        return [message.main for message in messages]


def lexicon_of(problem: Problem, untaught: TextCleaner | AsTyped) -> Lexicon:
    rows = problem.as_labelled(problem.all_rows)
    return Lexicon(
        untaught.extended(rows.inputs.cleaned),
        LearntTexts.of(rows),
        Opposites.of(rows, len(problem.users_classes)),
        is_guard=problem.guarded_class is not None,
    )


def _finite(scores: LeftOutScores) -> LeftOutScores:
    """A text that a rule rejects gets the top score."""
    every = np.append(scores.rows.oos_score, scores.unseen)
    top = every[np.isfinite(every)].max(initial=0) + SCORE_STEP
    rows = replace(scores.rows, oos_score=np.minimum(scores.rows.oos_score, top))
    return replace(scores, rows=rows, unseen=np.minimum(scores.unseen, top))
