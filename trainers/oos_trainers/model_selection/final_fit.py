"""From finished trials to one classifier with its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

import numpy as np

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.calibration.protection import with_protection
from oos_trainers.calibration.target_rate import OperatingPoint, TargetRate, with_threshold_for
from oos_trainers.calibration.threshold import (
    operating_threshold,
    threshold_with_same_frr,
)
from oos_trainers.core.arrays import Mask
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.features.cleaning import TextCleaner
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.ngrams import Ngrams
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.reader import Reader
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.model_selection.ensemble import refit, scales_of, scores_together
from oos_trainers.model_selection.left_out_reading import LeftOutReading, lexicon_of
from oos_trainers.model_selection.splits import Splits
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.experts import MAX_OWN_ROWS
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem

REWORDING: Final = 0.7
"""Two texts whose n-grams have this cosine say the same thing in nearly the same words."""


@dataclass(frozen=True)
class FinalFit:
    """What is needed to finish any trials of one search."""

    problem: Problem
    embedders: Sequence[Embedder]
    splits: Splits
    """Its calibration rows and its traffic set the threshold. They neither train nor pick."""
    target_rate: TargetRate | None = None
    protected: Sequence[str] = ()

    def finish(
        self, trials: Sequence[FinishedTrial]
    ) -> tuple[FittedClassifier, OperatingPoint | None]:
        candidate = refit([trial.recipe for trial in trials], scales_of(trials), self.problem)
        reader = self.problem.reader.scaled(scores_together(trials).validation.in_scope_scores)
        scores = self._reading(self.problem, reader).scores(candidate.left_out)
        is_original = _are_original(self.problem) if scores.lacks_oos_rows else None
        threshold = operating_threshold(scores, self.problem.objective, is_original)
        return self._fitted(self.problem, candidate.classifier, reader, scores, threshold)

    def with_rows(
        self, rows: Rows, finished: FittedClassifier
    ) -> tuple[FittedClassifier, OperatingPoint | None]:
        """Learn `rows` too, and keep the FRR on the validation rows, unless traffic sets it."""
        problem = self.problem.with_training_rows(rows)
        candidate = refit(finished.ensemble.recipes, finished.ensemble.scales, problem)
        scores = self._reading(problem, finished.reader).scores(candidate.left_out)
        threshold = threshold_with_same_frr(
            scores.validation, finished.validation, finished.threshold
        )
        fitted, point = self._fitted(
            problem, candidate.classifier, finished.reader, scores, threshold
        )
        return replace(fitted, optimism=finished.optimism), point

    @cached_property
    def _untaught(self) -> TextCleaner:
        return TextCleaner.of(self.embedders[0].whole_words())

    def _reading(self, problem: Problem, reader: Reader) -> LeftOutReading:
        return LeftOutReading(problem, reader, self._untaught, self.embedders)

    def _fitted(
        self,
        problem: Problem,
        ensemble: Ensemble,
        reader: Reader,
        scores: LeftOutScores,
        threshold: float,
    ) -> tuple[FittedClassifier, OperatingPoint | None]:
        fitted = FittedClassifier(
            problem.users_classes,
            ensemble,
            threshold,
            trained_on=digests(problem.train_and_negatives.inputs.texts),
            validated_on=digests(problem.validation.inputs.texts),
            left_out=scores,
            reader=reader,
            lexicon=lexicon_of(problem, self._untaught),
            stored_rows=rows_to_store(problem, ensemble),
            hand_picked=digests(self.splits.hand_picked),
        )
        splits = self.splits
        if splits.calibration:
            fitted = fitted.calibrated(
                splits.calibration, self.embedders, splits.is_calibration_live
            )
        if messages := splits.traffic or splits.drawn_at_random:
            fitted = fitted.with_traffic(messages, self.embedders, splits.drawn_at_random)
        fitted = replace(fitted, confidence=fit_confidence(scores, fitted.live_rows[0]))
        point = None
        if self.target_rate:
            fitted, point = with_threshold_for(self.target_rate, fitted)
        elif live := LiveEstimate.of(fitted):
            fitted = replace(fitted, threshold=live.threshold(problem.objective))
        return with_protection(fitted, self.protected), point


def _are_original(problem: Problem) -> Mask:
    """For each validation row, whether no other row of its class has nearly its spelling."""
    rows, n_validation = problem.all_rows, len(problem.validation)
    scored = np.arange(len(rows) - n_validation, len(rows))[~problem.is_reviewed]
    ngrams, nearest = Ngrams.fit(rows.inputs.cleaned), np.zeros(len(rows))
    for label in np.unique(rows.labels[scored]):
        own, others = scored[rows.labels[scored] == label], np.flatnonzero(rows.labels == label)
        cosines = ngrams.cosines_between(own, others[:MAX_OWN_ROWS])
        is_twin = np.equal.outer(problem.twins[own], problem.twins[others[:MAX_OWN_ROWS]])
        nearest[own] = np.max(cosines * ~is_twin, axis=1)
    return np.asarray(nearest[scored] < REWORDING)


def rows_to_store(problem: Problem, ensemble: Ensemble) -> StoredRows:
    """Those of `fusion` are its head's own, so that their vectors are stored once."""
    has_ridge = any(isinstance(member.head, BlendedRidge) for member in ensemble.members)
    return StoredRows.of(
        problem.as_labelled(learnt_rows_of(problem).rows if has_ridge else problem.all_rows)
    )
