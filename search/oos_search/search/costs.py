"""What an answer costs: of the model that ships, and of the finalists that do not."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from timeit import timeit
from typing import Final

from oos_search.results import FinalistCost
from oos_search.search.winner import FinishedTrials
from oos_trainers.model.model import Model

TIMED_TEXTS: Final = 9


def finalist_costs(
    trials: FinishedTrials, model: Model, texts: Sequence[str]
) -> list[FinalistCost]:
    """The model is timed. A tuned encoder more or less counts as one pass of the first embedder."""
    whole, one_pass = (_milliseconds(each, texts) for each in (model.predict, model.embedders[0]))
    return [
        FinalistCost(
            trials=each.members,
            tuned_encoders=each.tuned_encoders,
            eer=float(each.scores.measured.curve.eer()),
            milliseconds=max(
                0, whole + (each.tuned_encoders - trials.winner.tuned_encoders) * one_pass
            ),
            ships=each is trials.winner,
        )
        for each in trials.finalists
    ]


def _milliseconds(answer: Callable[[list[str]], object], texts: Sequence[str]) -> float:
    """The median time that this machine takes for one text at a time."""
    return 1000 * median(timeit(partial(answer, [text]), number=1) for text in texts[:TIMED_TEXTS])
