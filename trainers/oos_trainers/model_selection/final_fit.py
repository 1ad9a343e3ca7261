"""From finished trials to one classifier with its decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np

from oos_trainers.calibration.goal import Goal
from oos_trainers.core.arrays import Mask
from oos_trainers.core.component import Component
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
from oos_trainers.training.learnt_rows import distinct_rows
from oos_trainers.training.problem import Problem

REWORDING: Final = 0.7
"""Two texts whose n-grams have this cosine say the same thing in nearly the same words."""


@dataclass(frozen=True)
class LearntEnsemble(Component, kind="learnt-ensemble"):
    ensemble: Ensemble
    scores: LeftOutScores


@dataclass(frozen=True)
class EnsemblePlan:
    """All that a search has chosen. Fitting it is most of the work, which any worker can do."""

    recipes: Sequence[Recipe]
    scales: Sequence[Scale]
    reader: Reader

    @classmethod
    def of(cls, trials: Sequence[FinishedTrial], problem: Problem) -> Self:
        spread = float(scores_together(trials).validation.in_scope_scores.std())
        recipes = [trial.recipe for trial in trials]
        return cls(recipes, scales_of(trials), replace(problem.reader, spread=spread))

    def learn(self, problem: Problem, embedders: Sequence[Embedder]) -> LearntEnsemble:
        candidate = refit(self.recipes, self.scales, problem)
        scores = LeftOutReading(problem, self.reader, embedders).scores(candidate.left_out)
        return LearntEnsemble(candidate.classifier, scores)


@dataclass(frozen=True)
class FinalFit:
    problem: Problem
    embedders: Sequence[Embedder]
    splits: Splits
    """Its calibration rows and its traffic set the threshold. They neither train nor pick."""
    goal: Goal

    def fit(self, plan: EnsemblePlan) -> FittedClassifier:
        return self.decide(plan.learn(self.problem, self.embedders), plan.reader)

    def decide(self, learnt: LearntEnsemble, reader: Reader) -> FittedClassifier:
        ensemble, scores = learnt.ensemble, learnt.scores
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
    rows, heads = problem.all_rows, (member.head for member in ensemble.members)
    if ridge := next((head for head in heads if isinstance(head, BlendedRidge)), None):
        rows = rows[distinct_rows(problem)]
        rows = replace(rows, inputs=replace(rows.inputs, vectors=ridge.views.vectors))
    return StoredRows.of(problem.as_labelled(rows))
