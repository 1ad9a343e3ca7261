"""From a finished trial to a classifier of all classes, with its threshold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from oos_trainers.calibration.confidence import fit_confidence
from oos_trainers.calibration.target_rate import OperatingPoint, TargetRate, with_threshold_for
from oos_trainers.calibration.threshold import (
    threshold_from_held_out_classes,
    threshold_with_same_frr,
)
from oos_trainers.core.rows import Example, Rows
from oos_trainers.core.text import digests, is_unreadable, normalise
from oos_trainers.features.cleaning import TextCleaner
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed_examples
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.scores import LabelledScores, Metrics
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.fitted import SCORE_STEP, FittedClassifier
from oos_trainers.model.learnt_texts import LearntTexts, consists_of, taught_symbols
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.model_selection.evaluation import Evaluation, operating_threshold
from oos_trainers.model_selection.held_out import needs_held_out_classes
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import Problem


class Winner(Protocol):
    """A finished trial, or an ensemble of trials."""

    @property
    def candidate(self) -> Candidate: ...

    def refit(self, problem: Problem) -> Candidate: ...


@dataclass(frozen=True)
class FinalFit:
    """What is needed to finish any trial of one search."""

    problem: Problem
    evaluation: Evaluation
    embedder_words: Sequence[str] | None = None
    """The words that the embedder knows. None means that the rows' texts were not cleaned."""
    target_rate: TargetRate | None = None
    calibration: Sequence[Example] = ()
    """Rows that were set aside for `target_rate`. They neither train nor pick."""
    embedders: Sequence[Embedder] = ()
    """The embedders of the calibration rows."""
    optimism: float = 0.0

    def finish(self, winner: Winner) -> tuple[FittedClassifier, OperatingPoint | None]:
        """A trial that was ranked with classes held out is trained again, on all of them."""
        candidate, problem, held_out = winner.candidate, self._learnt_problem, None
        n_held_out = len(self.evaluation.held_out_classes)
        if n_held_out:
            held_out, candidate = candidate.validation, winner.refit(problem)
        elif needs_held_out_classes(problem.validation):
            held_out, n_held_out = candidate.scores.with_unseen_classes, problem.n_classes

        validation = _with_unreadable_rejected(candidate.validation, problem)
        if held_out:
            threshold = threshold_from_held_out_classes(
                validation, held_out, n_held_out, problem.objective
            )
        else:
            scores = replace(candidate.scores, validation=validation)
            threshold = operating_threshold(scores, problem.objective)
        return self._fitted(problem, candidate.classifier, threshold, validation, held_out)

    def with_rows(
        self, rows: Rows, winner: Winner, finished: FittedClassifier
    ) -> tuple[FittedClassifier, OperatingPoint | None]:
        """Train the winner on `rows` too. It rejects as many validation rows as `finished` does."""
        problem = self._learnt_problem.with_training_rows(rows)
        candidate = winner.refit(problem)
        validation = _with_unreadable_rejected(candidate.validation, problem)
        threshold = threshold_with_same_frr(validation, finished.validation, finished.threshold)
        return self._fitted(problem, candidate.classifier, threshold, validation, finished.held_out)

    @property
    def _learnt_problem(self) -> Problem:
        return self.problem if self.evaluation.held_out_classes else self.evaluation.problem

    def _fitted(
        self,
        problem: Problem,
        classifier: Classifier,
        threshold: float,
        validation: LabelledScores,
        held_out: LabelledScores | None,
    ) -> tuple[FittedClassifier, OperatingPoint | None]:
        rows, words = problem.all_rows, self.embedder_words
        fitted = FittedClassifier(
            problem.classes,
            classifier,
            threshold,
            trained_on=digests(problem.train_and_negatives.inputs.texts),
            validated_on=digests(problem.validation.inputs.texts),
            validation=validation,
            held_out=held_out,
            cleaner=None if words is None else TextCleaner.fit(rows.inputs.cleaned, words),
            learnt_texts=LearntTexts.of(rows),
            stored_rows=None if words is None else StoredRows.of(learnt_rows(problem, classifier)),
            confidence=fit_confidence(validation, held_out),
            optimism=self.optimism,
        )
        if self.calibration:
            fitted = fitted.calibrated(
                embed_examples(self.calibration, problem.classes, self.embedders, fitted.cleaner)
            )
        return with_threshold_for(self.target_rate, fitted) if self.target_rate else (fitted, None)


def learnt_rows(problem: Problem, classifier: Classifier) -> Rows:
    """The rows to store. Those of `fusion` are its head's own, so their vectors are stored once."""
    is_fusion = isinstance(classifier.head, BlendedRidge)
    return learnt_rows_of(problem).rows if is_fusion else problem.all_rows


def _with_unreadable_rejected(scores: LabelledScores, problem: Problem) -> LabelledScores:
    """Give the top score to each validation text that would be unreadable if it were new."""
    texts, rows = problem.validation.inputs.texts, problem.all_rows
    if not (unreadable := [row for row, text in enumerate(texts) if is_unreadable(text)]):
        return scores
    in_scope = set(map(normalise, rows[~rows.is_oos].inputs.texts))
    teachers = Counter(symbol for text in in_scope for symbol in taught_symbols(text))
    oos_score = scores.oos_score.copy()
    for row in unreadable:
        own = Counter(taught_symbols(texts[row]) if normalise(texts[row]) in in_scope else ())
        if not consists_of(texts[row], teachers - own):
            oos_score[row] = scores.oos_score.max() + SCORE_STEP
    return replace(scores, oos_score=oos_score)


def validation_metrics(fitted: FittedClassifier) -> Metrics:
    threshold = fitted.threshold
    if fitted.held_out:
        threshold = threshold_with_same_frr(fitted.held_out, fitted.validation, threshold)
    return metrics_with_intervals(fitted.held_out or fitted.validation, threshold)
