"""The strong default: every labelled row, two views of a text, and three scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oos_trainers.detectors.fused import FusedScores
from oos_trainers.encodings.codes import one_hot
from oos_trainers.heads.base import Activations
from oos_trainers.heads.blended_ridge import NEAREST
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.blended_ridge import fit_blended_ridge
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Fusion(Method):
    """It learns the validation rows too, and is judged on their leave-one-out scores."""

    name = "fusion"

    spelling_share: float = 0.4
    sharpness: float = 1.0
    """The kernel's gamma."""
    smoothing: float = 0.2
    """The ridge penalty. Both have names of their own, as `kernel-ridge` searches other ranges."""
    neighbours: int = 3
    code_weight: float = 0.7
    """Beside the margin's, which is 1."""
    neighbour_weight: float = 0.7

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "spelling_share": space.suggest_float("spelling_share", 0.0, 0.8),
            "sharpness": space.suggest_float("sharpness", 0.6, 2.5, log=True),
            "smoothing": space.suggest_float("smoothing", 0.05, 1.0, log=True),
            "neighbours": space.suggest_int("neighbours", 1, NEAREST, log=True),
            "code_weight": space.suggest_float("code_weight", 0.0, 1.5),
            "neighbour_weight": space.suggest_float("neighbour_weight", 0.0, 1.5),
        }

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        return (candidate.classifier for candidate in self.candidates(problem, seed))

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate]:
        validation = problem.validation
        head, left_out = fit_blended_ridge(
            problem.train_and_negatives,
            validation,
            ngram_share=self.spelling_share,
            gamma=self.sharpness,
            ridge=self.smoothing,
            seed=seed,
        )
        in_scope = Activations(
            left_out.hidden[~validation.is_oos], left_out.outputs[~validation.is_oos]
        )
        shares = np.array([1, self.code_weight, self.neighbour_weight])
        detector = FusedScores.fit(in_scope, self.neighbours, shares)
        classifier = Classifier(one_hot(problem.n_classes), head, detector)
        yield Candidate(classifier, detector(left_out).against(validation.labels))
