"""The interface of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, ClassVar, Final, Self, TypeAlias

import numpy as np

from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Recipe
from oos_trainers.training.candidate import Candidate, LeftOutFits, Preview, cross_fitted
from oos_trainers.training.problem import Problem

STEPS: Final = 10
"""A method that trains for long does so in this many steps, so that ASHA can compare methods."""

Params: TypeAlias = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A way to train a classifier. Its fields are its settings: JSON values, with defaults."""

    name: ClassVar[str]
    uses_screen: ClassVar[bool] = False
    """Whether `suggest` needs screened encodings."""
    uses_word_vectors: ClassVar[bool] = False
    """Whether `fit` may need the problem's word vectors."""
    uses_encoder: ClassVar[bool] = False
    """Whether it tunes the problem's encoder, so that each answer costs one more pass of that."""
    work: ClassVar[float] = 1
    """About how many trials of `fusion` one of its trials costs. A preset is shared out by this."""

    @classmethod
    @abstractmethod
    def suggest(cls, space: SearchSpace) -> Params:
        """Sample a value for each setting that is searched."""

    @classmethod
    def to_compare(cls, screened: Sequence[ScreenedEncoding]) -> list[Self]:
        """The trials that every search of it runs with default settings, beside the default."""
        return [cls()]

    @property
    def uses_gpu(self) -> bool:
        """Whether it trains on a GPU if it is given one."""
        return False

    @property
    def suits_several_labels(self) -> bool:
        """Whether a row may have more than one class."""
        return False

    @abstractmethod
    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        """Learn the training rows, and yield a classifier after each step."""

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate[Classifier]]:
        """Learn the validation rows too, and yield each step with its left-out scores.

        Those come from training again. A method that has them in closed form overrides this.
        """
        left_out = enumerate(cross_fitted(self.fit, problem, seed))

        def fits_at(wanted: int) -> LeftOutFits:
            return next(fits for step, fits in left_out if step == wanted)

        whole = problem.leaving_out(np.zeros(len(problem.validation), bool))
        for step, classifier in enumerate(self.fit(whole, seed)):
            yield Candidate(classifier, partial(fits_at, step))

    def steps(
        self, problem: Problem, seed: int, with_previews: bool = False
    ) -> Iterator[Preview | Candidate[Classifier]]:
        """What a trial reports: its candidates, after any previews."""
        return self.candidates(problem, seed)

    def refit(self, problem: Problem, recipe: Recipe) -> Candidate[Classifier]:
        """Train up to the recipe's step, on the trial's own problem or on another."""
        return next(islice(self.candidates(problem, recipe.seed), recipe.step, None))
