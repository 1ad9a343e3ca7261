"""A search's work: train a method, and judge each step on the validation rows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from oos_search.trials.trial import Proposal, Step
from oos_trainers.classifier import Classifier
from oos_trainers.methods import METHODS
from oos_trainers.metrics import Rates
from oos_trainers.problem import Problem


@dataclass(frozen=True)
class Training:
    problem: Problem

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        method = METHODS[proposal.method](**proposal.params)
        for classifier in method.fit(self.problem, proposal.seed):
            metrics = validate(classifier, self.problem)
            yield Step(metrics, self.problem.classes, classifier.codes, classifier)


def validate(classifier: Classifier, problem: Problem) -> dict[str, float]:
    """The loss, the threshold that the objective asks for, and the rates at that threshold."""
    scored = classifier.score(problem.validation)
    if not np.isfinite(scored.oos_score).all():
        raise FloatingPointError("Training diverged: some scores are not finite.")
    threshold = problem.objective.threshold(scored.curve)
    loss = problem.objective.loss(scored.curve, float(scored.mislabelled.mean()))
    return {"loss": float(loss), "threshold": threshold, **as_metrics(scored.rates(threshold))}


def as_metrics(rates: Rates, prefix: str = "") -> dict[str, float]:
    return {prefix + name: rate for name, rate in asdict(rates).items() if isinstance(rate, float)}
