"""cbsSVM: one-against-the-rest SVMs on a text's similarities to each class's centre."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.detectors.max import MaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.methods.base import Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.svm import Svm
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.centre_similarity import fit_centre_similarity
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class CbsSvm(Svm):
    name = "cbs-svm"

    words_a_class: int = 500

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        count = space.suggest_int("words_a_class", 30, 1000, log=True)
        return super().suggest(space) | {"words_a_class": count}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        head = fit_centre_similarity(
            problem.train, words_a_class=self.words_a_class, cost=self.cost, seed=seed
        )
        yield Classifier(one_hot(problem.n_classes), head, MaxRule())
