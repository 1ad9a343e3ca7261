"""A finished trial, and the figures of each of its steps."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import count

from oos_trainers.calibration.threshold import operating_threshold
from oos_trainers.core.component import Component
from oos_trainers.methods.base import Method
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import OF_THE_MIX
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Recipe
from oos_trainers.training.candidate import Candidate, Preview
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class FinishedTrial(Component, kind="finished-trial"):
    """A trial, had it stopped at one step. Its weights are quicker to fit again than to keep."""

    recipe: Recipe
    scores: LeftOutScores


def trial_steps(
    method: Method, problem: Problem, seed: int, with_previews: bool = False
) -> Iterator[Preview | tuple[FinishedTrial, Candidate[Classifier]]]:
    numbers = count()
    for step in method.steps(problem, seed, with_previews):
        if isinstance(step, Preview):
            yield step
        else:
            recipe = Recipe(method.name, asdict(method), seed, next(numbers), step.kept)
            yield FinishedTrial(recipe, step.scores), step


def run_trial(method: Method, problem: Problem, seed: int) -> FinishedTrial:
    """Train a method to its last step in this process, and keep its best step."""
    steps = (s[0] for s in trial_steps(method, problem, seed) if not isinstance(s, Preview))
    return min(steps, key=lambda trial: trial.scores.loss(problem.objective))


def step_metrics(scores: LeftOutScores, objective: Objective) -> dict[str, float]:
    """The loss, the threshold that the objective asks for, and the rates at that threshold."""
    loss, threshold = scores.loss(objective), operating_threshold(scores, objective)
    rates = scores.measured.rates(threshold)
    if scores.lacks_oos_rows:
        rates = rates.model_copy(
            update=scores.validation.rates(threshold).model_dump(include=OF_THE_MIX)
        )
    rates.answered_share = rates.precision = None  # They are for the model that ships to report.
    return {"loss": loss, "threshold": threshold, **rates.rates()}
