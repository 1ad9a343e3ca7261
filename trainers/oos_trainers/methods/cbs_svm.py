"""cbsSVM: one-against-the-rest SVMs on a text's similarities to each class's centre."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from oos_trainers.classifier import Classifier
from oos_trainers.detectors.max import MaxRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.encodings.screen import Screened
from oos_trainers.heads.centre_similarity import CentreSimilarity
from oos_trainers.methods.base import Params, Space
from oos_trainers.methods.svm import Svm
from oos_trainers.problem import Problem


@dataclass(frozen=True, kw_only=True)
class CbsSvm(Svm):
    name = "cbs-svm"

    words_a_class: int = 500

    @classmethod
    def suggest(cls, space: Space, screened: Sequence[Screened]) -> Params:
        count = space.suggest_int("words_a_class", 30, 1000, log=True)
        return super().suggest(space, screened) | {"words_a_class": count}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        head = CentreSimilarity.fit(
            problem.train, words_a_class=self.words_a_class, cost=self.cost, seed=seed
        )
        yield Classifier(one_hot(problem.n_classes), head, MaxRule())
