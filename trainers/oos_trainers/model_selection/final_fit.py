"""From finished trials to one classifier with its decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from oos_trainers.calibration.goal import Goal
from oos_trainers.core.arrays import Mask
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import twin_digests
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.ngrams import Ngrams
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.model.ensemble import Ensemble, Recipe, Scale
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.model_selection.ensemble import refit, scales_of, scores_together
from oos_trainers.model_selection.left_out_reading import LeftOutReading, SampleReading
from oos_trainers.model_selection.splits import Splits
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.reading.reader import Reader
from oos_trainers.training.experts import MAX_OWN_ROWS
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem

REWORDING: Final = 0.7
"""Two texts whose n-grams have this cosine say the same thing in nearly the same words."""


@dataclass(frozen=True)
class FinalFit:
    problem: Problem
    embedders: Sequence[Embedder]
    splits: Splits
    """Its calibration rows and its traffic set the threshold. They neither train nor pick."""
    goal: Goal

    def finish(self, trials: Sequence[FinishedTrial]) -> FittedClassifier:
        spread = float(scores_together(trials).validation.in_scope_scores.std())
        recipes = [trial.recipe for trial in trials]
        return self.fit(recipes, scales_of(trials), replace(self.problem.reader, spread=spread))

    def with_rows(self, rows: Rows, finished: FittedClassifier) -> FittedClassifier:
        """Learn `rows` too, and keep the FRR on the validation rows, unless traffic sets it."""
        problem = self.problem.with_training_rows(rows)
        again = replace(self, problem=problem, goal=replace(self.goal, earlier=finished))
        fitted = again.fit(finished.ensemble.recipes, finished.ensemble.scales, finished.reader)
        return replace(fitted, optimism=finished.optimism)

    def fit(
        self, recipes: Sequence[Recipe], scales: Sequence[Scale], reader: Reader
    ) -> FittedClassifier:
        candidate = refit(recipes, scales, self.problem)
        reading = LeftOutReading(self.problem, reader, self.embedders)
        return self.decide(candidate.classifier, reading.scores(candidate.left_out), reader)

    def decide(self, ensemble: Ensemble, scores: LeftOutScores, reader: Reader) -> FittedClassifier:
        problem, classes = self.problem, self.problem.users_classes
        reader = reader.taught(problem.as_labelled(problem.all_rows))
        samples = SampleReading(reader, ensemble, classes, self.embedders)
        scores = samples.with_calibration_rows(scores, self.splits.calibration)
        scores = samples.with_traffic(scores, self.splits.traffic)
        is_needed = scores.lacks_oos_rows and not self.goal.earlier
        decision = self.goal.fit(scores, classes, _are_original(problem) if is_needed else None)
        trained_on = twin_digests(problem.train_and_negatives.inputs.texts)
        stored_rows = _rows_to_store(problem, ensemble)
        return FittedClassifier(
            classes, reader, ensemble, decision, scores, trained_on, stored_rows
        )


def _are_original(problem: Problem) -> Mask:
    """For each validation row, whether no other row of its class has nearly its spelling."""
    rows, n_validation = problem.all_rows, len(problem.validation)
    scored = np.arange(len(rows) - n_validation, len(rows))[problem.counts_in_rates]
    ngrams, nearest = Ngrams.fit(rows.inputs.cleaned), np.zeros(len(rows))
    for label in np.unique(rows.labels[scored]):
        own, others = scored[rows.labels[scored] == label], np.flatnonzero(rows.labels == label)
        cosines = ngrams.cosines_between(own, others[:MAX_OWN_ROWS])
        is_twin = np.equal.outer(problem.twins[own], problem.twins[others[:MAX_OWN_ROWS]])
        nearest[own] = np.max(cosines * ~is_twin, axis=1)
    return np.asarray(nearest[scored] < REWORDING)


def _rows_to_store(problem: Problem, ensemble: Ensemble) -> StoredRows:
    """Those of `fusion` are its head's own, so that their vectors are stored once."""
    has_ridge = any(isinstance(member.head, BlendedRidge) for member in ensemble.members)
    return StoredRows.of(
        problem.as_labelled(learnt_rows_of(problem).rows if has_ridge else problem.all_rows)
    )
