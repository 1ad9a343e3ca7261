"""A finished trial, as model selection sees it."""

from dataclasses import dataclass

from oos_trainers.methods.base import Method
from oos_trainers.model_selection.evaluation import Evaluation, ranking_loss
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class FinishedTrial:
    """A method with its settings, at the step where its validation loss was lowest."""

    number: int
    method: Method
    seed: int
    best_step: int
    candidate: Candidate
    is_default: bool = False

    def refit(self, problem: Problem) -> Candidate:
        codes = self.candidate.classifier.codes
        return self.method.refit(problem, self.seed, self.best_step, codes)


def run_trial(evaluation: Evaluation, method: Method, seed: int, number: int = 0) -> FinishedTrial:
    """Train a method to its last step in this process, and keep its best step."""
    objective = evaluation.problem.objective
    steps = enumerate(evaluation.candidates(method, seed))
    step, best = min(steps, key=lambda step: ranking_loss(step[1].scores, objective))
    return FinishedTrial(number, method, seed, step, best)
