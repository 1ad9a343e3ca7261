"""From a trial to a classifier of all classes, with its threshold."""

from dataclasses import dataclass
from itertools import islice

from oos_search.result import Figures
from oos_search.trials.journal import Journal
from oos_search.trials.trial import TrialRecord
from oos_trainers.curve import threshold_rejecting
from oos_trainers.methods import METHODS
from oos_trainers.metrics import Scored
from oos_trainers.model import Fitted
from oos_trainers.objective import Objective
from oos_trainers.operating_point import OperatingPoint, with_threshold_for
from oos_trainers.problem import Problem
from oos_trainers.promise import Promise
from oos_trainers.rows import Rows
from oos_trainers.stand_ins import tempered_frr
from oos_trainers.text import digests


@dataclass(frozen=True)
class Finalist:
    record: TrialRecord
    fitted: Fitted
    operating_point: OperatingPoint | None

    @property
    def judged(self) -> Scored:
        """The scores that ranked the trial, stand-ins among them."""
        return self.fitted.rehearsal or self.fitted.validation

    def validation_figures(self) -> Figures:
        threshold, rehearsal = self.fitted.threshold, self.fitted.rehearsal
        if rehearsal:
            threshold = rehearsal.threshold_like(self.fitted.validation, threshold)
        return Figures.of(self.judged, threshold)


@dataclass(frozen=True)
class Finishing:
    journal: Journal
    problem: Problem
    stand_in_classes: int
    promise: Promise | None
    calibration: Rows | None

    def finalist(self, record: TrialRecord) -> Finalist:
        fitted = self._fitted(record)
        if self.calibration:
            fitted = fitted.calibrated(self.calibration)
        if self.promise:
            return Finalist(record, *with_threshold_for(self.promise, fitted))
        return Finalist(record, fitted, None)

    def _fitted(self, record: TrialRecord) -> Fitted:
        """A trial that only rehearsed, on some of the classes, is trained again on all of them."""
        problem, proposal = self.problem, record.proposal
        candidate, threshold = self.journal.candidate(record), record.metrics["threshold"]
        rehearsal = candidate.validation if self.stand_in_classes else None
        if rehearsal:
            steps = METHODS[proposal.method](**proposal.params).candidates(problem, proposal.seed)
            candidate = next(islice(steps, record.best_step, None))
            # Scores change with the classes, so what carries over is the share that is rejected.
            frr = record.metrics["frr"]
            if problem.objective is Objective.EER:
                frr = tempered_frr(frr, self.stand_in_classes)
            threshold = threshold_rejecting(candidate.validation.in_scope_scores, frr)
        return Fitted(
            problem.classes,
            candidate.classifier,
            threshold,
            trained_on=digests(problem.train_and_negatives.inputs.texts),
            validated_on=digests(problem.validation.inputs.texts),
            validation=candidate.validation,
            rehearsal=rehearsal,
        )
