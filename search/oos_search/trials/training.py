"""A search's work: train a method, and judge each step on the validation rows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from oos_search.trials.trial import Proposal, Step
from oos_trainers.candidate import Candidate
from oos_trainers.methods import METHODS
from oos_trainers.metrics import Rates, Scored
from oos_trainers.objective import Objective
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows


@dataclass(frozen=True)
class Training:
    problem: Problem
    fresh: Rows | None = None
    """A sweep's test rows. They are measured at every step, and pick nothing."""
    stand_ins: Rows | None = None
    """Out-of-scope rows that judge each step, beside the validation rows."""

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        method = METHODS[proposal.method](**proposal.params)
        for candidate in method.candidates(self.problem, proposal.seed):
            if self.stand_ins:
                both = [candidate.validation, candidate.classifier.score(self.stand_ins)]
                candidate = Candidate(candidate.classifier, Scored.joined(both))
            metrics = measure(candidate, self.problem.objective, self.fresh)
            classifier = candidate.classifier
            yield Step(metrics, self.problem.classes, classifier.codes, candidate, classifier.links)


def measure(candidate: Candidate, objective: Objective, fresh: Rows | None) -> dict[str, float]:
    """The loss, the threshold that the objective asks for, and the rates at that threshold."""
    scored = candidate.validation
    if not np.isfinite(scored.oos_score).all():
        raise FloatingPointError("Training diverged: some scores are not finite.")
    threshold = objective.threshold(scored.curve)
    loss = float(objective.loss(scored.curve, float(scored.mislabelled.mean())))
    metrics = {"loss": loss, "threshold": threshold, **as_metrics(scored.rates(threshold))}
    if fresh:
        metrics |= as_metrics(candidate.classifier.score(fresh).rates(threshold), "fresh_")
    return metrics


def as_metrics(rates: Rates, prefix: str = "") -> dict[str, float]:
    return {prefix + name: rate for name, rate in asdict(rates).items() if isinstance(rate, float)}
