"""From a finished trial to a classifier of all classes, with its threshold."""

from dataclasses import dataclass
from itertools import islice

from oos_trainers.calibration.operating_point import OperatingPoint, with_threshold_for
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.calibration.threshold import (
    threshold_for_objective,
    threshold_from_held_out_classes,
    threshold_with_same_frr,
)
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import digests
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.metrics.summary import Metrics
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model_selection.evaluation import Evaluation
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class FinalFit:
    """What is needed to finish any trial of one search."""

    problem: Problem
    evaluation: Evaluation
    target_rate: TargetRate | None = None
    calibration: Rows | None = None
    """Rows that were set aside for `target_rate`. They neither train nor pick."""

    def finish(self, trial: FinishedTrial) -> tuple[FittedClassifier, OperatingPoint | None]:
        fitted = self._with_all_classes(trial)
        if self.calibration:
            fitted = fitted.calibrated(self.calibration)
        return with_threshold_for(self.target_rate, fitted) if self.target_rate else (fitted, None)

    def _with_all_classes(self, trial: FinishedTrial) -> FittedClassifier:
        """A trial that was ranked with classes held out is trained again, on all of them."""
        problem, candidate, held_out = self.problem, trial.candidate, None
        if n_held_out := len(self.evaluation.held_out_classes):
            held_out, steps = candidate.validation, trial.method.candidates(problem, trial.seed)
            candidate = next(islice(steps, trial.best_step, None))
            threshold = threshold_from_held_out_classes(
                candidate.validation, held_out, n_held_out, problem.objective
            )
        else:
            threshold = threshold_for_objective(candidate.validation.curve, problem.objective)
        return FittedClassifier(
            problem.classes,
            candidate.classifier,
            threshold,
            trained_on=digests(problem.train_and_negatives.inputs.texts),
            validated_on=digests(problem.validation.inputs.texts),
            validation=candidate.validation,
            held_out=held_out,
        )


def ranking_scores(fitted: FittedClassifier) -> LabelledScores:
    """The scores by which its trial was ranked, with the rows of any held-out classes."""
    return fitted.held_out or fitted.validation


def validation_metrics(fitted: FittedClassifier) -> Metrics:
    threshold = fitted.threshold
    if fitted.held_out:
        threshold = threshold_with_same_frr(fitted.held_out, fitted.validation, threshold)
    return metrics_with_intervals(ranking_scores(fitted), threshold)
