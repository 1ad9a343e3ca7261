"""From a trial to a classifier of all classes, with its threshold."""

from dataclasses import dataclass
from itertools import islice

from oos_search.trials.journal import Journal
from oos_search.trials.trial import TrialRecord
from oos_trainers.curve import threshold_rejecting
from oos_trainers.methods import METHODS
from oos_trainers.metrics import Scored
from oos_trainers.model import Fitted
from oos_trainers.problem import Problem
from oos_trainers.text import digests


@dataclass(frozen=True)
class Finalist:
    record: TrialRecord
    judged: Scored
    """The scores that ranked the trial, stand-ins among them."""
    fitted: Fitted


def finalist(record: TrialRecord, journal: Journal, problem: Problem, rehearsed: bool) -> Finalist:
    """A trial that only `rehearsed`, on some of the classes, is trained again on all of them."""
    candidate = journal.candidate(record)
    classifier, validation = candidate.classifier, candidate.validation
    threshold = record.metrics["threshold"]
    if rehearsed:
        proposal = record.proposal
        steps = METHODS[proposal.method](**proposal.params).fit(problem, proposal.seed)
        classifier = next(islice(steps, record.best_step, None))
        validation = classifier.score(problem.validation)
        # Scores change with the classes, so what carries over is the share that is rejected.
        threshold = threshold_rejecting(validation.in_scope_scores, record.metrics["frr"])
    fitted = Fitted(
        problem.classes,
        classifier,
        threshold,
        trained_on=digests(problem.train.inputs.texts),
        validated_on=digests(problem.validation.inputs.texts),
        validation=validation,
    )
    return Finalist(record, candidate.validation, fitted)
