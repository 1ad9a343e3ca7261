"""The interface of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, Final, TypeAlias

from oos_trainers.core.arrays import Floats
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.candidate import Candidate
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
    """Whether `fit` needs the problem's encoder."""
    scores_unseen_classes: ClassVar[bool] = False
    """Whether its candidates have `unseen` scores, so that no class needs to be held out."""
    adds_classes: ClassVar[bool] = False
    """Whether its detector is an `IncrementalDetector`."""

    @classmethod
    @abstractmethod
    def suggest(cls, space: SearchSpace) -> Params:
        """Sample a value for each setting that is searched."""

    @classmethod
    def first_draws(cls) -> list[Params]:
        """What `suggest` is to draw in the method's first trials. The sampler fills in the rest."""
        return [{}]

    @abstractmethod
    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        """Yield a classifier after each step. The search keeps the best."""

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate]:
        """Yield each step's classifier with its validation scores.

        A method that learns from the validation rows overrides this, to keep them out-of-sample.
        """
        return (Candidate(step, step.score(problem.validation)) for step in self.fit(problem, seed))

    def refit(self, problem: Problem, seed: int, step: int, codes: Floats) -> Candidate:
        """Train again up to a step, on more rows or more classes. `codes` are that step's."""
        return next(islice(self.candidates(problem, seed), step, None))
