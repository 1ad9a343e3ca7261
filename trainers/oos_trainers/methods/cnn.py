"""The CNN of Prakhya, Venkataram and Kalita, under the softmax rule."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.detectors.softmax import SoftmaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.methods.base import STEPS, Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.cnn import CnnTrainer
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class StaticCnn(Method):
    name = "cnn"
    uses_word_vectors = True

    lateral: bool = False
    max_norm: float | None = None
    learning_rate: float = 3e-3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "lateral": space.suggest_categorical("lateral", [False, True]),
            "max_norm": space.suggest_categorical("max_norm", [None, 2.0, 3.0]),
            "learning_rate": space.suggest_float("learning_rate", 5e-4, 5e-3, log=True),
        }

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        if problem.word_vectors is None:
            raise ValueError("The CNN needs a problem with word vectors.")
        trainer = CnnTrainer(
            problem.train,
            problem.word_vectors,
            lateral=self.lateral,
            max_norm=self.max_norm,
            learning_rate=self.learning_rate,
            seed=seed,
        )
        # An epoch of a small set is only a few updates.
        epochs = 1 if len(problem.train) > 400 else 2
        for _ in range(STEPS):
            yield Classifier(one_hot(problem.n_classes), trainer.train(epochs), SoftmaxRule())
