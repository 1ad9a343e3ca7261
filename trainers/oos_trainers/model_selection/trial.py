"""A finished trial, and the figures of each of its steps."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from oos_trainers.calibration.threshold import operating_threshold
from oos_trainers.core.component import Component
from oos_trainers.methods.base import Method
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Recipe
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class FinishedTrial(Component, kind="finished-trial"):
    """A trial, had it stopped at one step. Its weights are quicker to fit again than to keep."""

    recipe: Recipe
    scores: LeftOutScores


def trial_steps(
    method: Method, problem: Problem, seed: int
) -> Iterator[tuple[FinishedTrial, Candidate[Classifier]]]:
    for step, candidate in enumerate(method.candidates(problem, seed)):
        recipe = Recipe(method.name, asdict(method), seed, step, candidate.kept)
        yield FinishedTrial(recipe, candidate.scores), candidate


def run_trial(method: Method, problem: Problem, seed: int) -> FinishedTrial:
    """Train a method to its last step in this process, and keep its best step."""
    steps = (trial for trial, _ in trial_steps(method, problem, seed))
    return min(steps, key=lambda trial: trial.scores.loss(problem.objective))


def step_metrics(scores: LeftOutScores, objective: Objective) -> dict[str, float]:
    """The loss, the threshold that the objective asks for, and the rates at that threshold."""
    loss, threshold = scores.loss(objective), operating_threshold(scores, objective)
    return {"loss": loss, "threshold": threshold, **scores.measured.rates(threshold).rates()}
