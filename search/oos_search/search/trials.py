"""A method as a trial: its proposal, and the task of the workers that train it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from oos_search.tuning.trial import KEPT_ITS_START, Proposal, Role, Step
from oos_trainers.core.arrays import Floats
from oos_trainers.encodings.topology import RULES
from oos_trainers.methods.base import Method
from oos_trainers.methods.table import METHODS
from oos_trainers.model.classifier import Classifier
from oos_trainers.model_selection.trial import FinishedTrial, step_metrics, trial_steps
from oos_trainers.training.candidate import Preview
from oos_trainers.training.problem import Problem


def propose(
    number: int,
    method: Method,
    seed: int,
    role: Role = "sampled",
    draws: dict[str, Any] | None = None,
) -> Proposal:
    """The baseline is small and in every search, so it must not make a cluster add a GPU."""
    uses_gpu = method.uses_gpu and role != "baseline"
    return Proposal(number, method.name, asdict(method), seed, draws or {}, role, uses_gpu)


@dataclass(frozen=True)
class TrainingTask:
    problem: Problem

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        problem, method = self.problem, METHODS[proposal.method](**proposal.params)
        for step in trial_steps(method, problem, proposal.seed, not proposal.is_baseline):
            if isinstance(step, Preview):
                metrics = step_metrics(step.scores, problem.objective)
                tags = {"dimensions": str(step.codes.shape[1])}
                yield Step(metrics, problem.classes, step.codes, tags=tags, is_preview=True)
                continue
            trial, candidate = step
            metrics = step_metrics(trial.scores, problem.objective)
            yield step_of(candidate.classifier, problem, metrics, trial, candidate.start_codes)


def step_of(
    classifier: Classifier,
    problem: Problem,
    metrics: dict[str, float],
    trial: FinishedTrial | None = None,
    start_codes: Floats | None = None,
) -> Step:
    tags = classifier.tags
    if start_codes is not None:
        is_unmoved = np.allclose(start_codes, classifier.codes, atol=1e-6)
        tags["ces"] = KEPT_ITS_START if is_unmoved else "moved its codes"
    rule = classifier.detector if isinstance(classifier.detector, RULES) else None
    return Step(metrics, problem.classes, classifier.codes, trial, tags, rule, start_codes)
