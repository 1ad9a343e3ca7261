"""The methods of Prakhya, Venkataram and Kalita, and the baselines that they compare with."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.geometry import class_means
from oos_trainers.detectors.base import Detector
from oos_trainers.detectors.distance import NearestMean
from oos_trainers.detectors.one_hot import MaxRule, SoftmaxRule
from oos_trainers.detectors.open_ensemble import OpenEnsemble
from oos_trainers.detectors.openmax import OpenMax
from oos_trainers.detectors.weibull import WeibullCalibration
from oos_trainers.encodings.codes import one_hot
from oos_trainers.heads.base import Activations, Layer
from oos_trainers.heads.network import Linear
from oos_trainers.methods.base import STEPS, Method, Params
from oos_trainers.methods.closed_form import KernelRidgeRegression
from oos_trainers.methods.dense_encodings import Softmax
from oos_trainers.methods.search_space import SearchSpace, suggest_openmax, suggest_tail_size
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem
from oos_trainers.training.svm import fit_centre_similarity, one_against_the_rest


@dataclass(frozen=True, kw_only=True)
class StaticCnn(Method):
    """Their CNN, under the softmax rule."""

    name = "cnn"
    work = 16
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

    @property
    def uses_gpu(self) -> bool:
        return True

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        from oos_trainers.training.cnn import CnnTrainer  # It imports torch.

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


HEADS: Final[dict[str, type[Method]]] = {
    "network": Softmax,
    "kernel-ridge": KernelRidgeRegression,
    "cnn": StaticCnn,
}


@dataclass(frozen=True, kw_only=True)
class DetectorMethod(Method):
    """It fits a detector on top of a head that the search picks."""

    work = 8
    uses_word_vectors = True

    head: str = "network"
    head_params: Params = field(default_factory=dict)
    tail_size: int = 20

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        head = space.suggest_categorical("head", list(HEADS))
        return {"head": head, "head_params": HEADS[head].suggest(space)} | suggest_tail_size(space)

    @property
    def uses_gpu(self) -> bool:
        return HEADS[self.head]().uses_gpu

    @abstractmethod
    def detector(self, activations: Activations, labels: Ints, seed: int) -> Detector:
        """Fit the detector on the head's activations for the training rows."""

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        steps = HEADS[self.head](**self.head_params).fit(problem, seed)
        for step in steps:
            # Fitting a detector takes longer than a training step, so do it every second step.
            classifier = next(steps, step)
            activations = classifier.activations(problem.train.inputs)
            detector = self.detector(activations, problem.train.labels, seed)
            yield replace(classifier, detector=detector)


@dataclass(frozen=True, kw_only=True)
class OpenMaxMethod(DetectorMethod):
    name = "openmax"

    alpha: int = 10

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return super().suggest(space) | suggest_openmax(space)

    def detector(self, activations: Activations, labels: Ints, seed: int) -> OpenMax:
        return OpenMax.fit(activations.outputs, labels, tail_size=self.tail_size, alpha=self.alpha)


@dataclass(frozen=True, kw_only=True)
class OpenEnsembleMethod(DetectorMethod):
    """With the CNN as its head, this is the paper's model."""

    name = "open-ensemble"

    layer: Layer = "outputs"
    k: int = 3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params = super().suggest(space)
        # The other heads' hidden layers separate classes worse than their outputs do.
        if params["head"] == "network":
            params["layer"] = space.suggest_categorical("layer", ["outputs", "hidden"])
        return params | {"k": space.suggest_int("k", 1, 10, log=True)}

    def detector(self, activations: Activations, labels: Ints, seed: int) -> OpenEnsemble:
        return OpenEnsemble.fit(
            activations, labels, layer=self.layer, k=self.k, tail_size=self.tail_size, seed=seed
        )


@dataclass(frozen=True, kw_only=True)
class NearestClassMean(Method):
    """The metric learning of Mensink et al. (2013).

    It learns a low-rank W under which softmax(-|W x - W mean|^2 / 2) predicts the class.
    """

    name = "ncm"
    work = 2

    rank: int = 128
    learning_rate: float = 1e-3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "rank": space.suggest_int("rank", 32, 384, log=True),
            "learning_rate": space.suggest_float("learning_rate", 5e-4, 5e-3, log=True),
        }

    @property
    def uses_gpu(self) -> bool:
        return True

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        from oos_trainers.training.metric_learning import projections  # It imports torch.

        rows = problem.train
        means = class_means(rows.inputs.vectors, rows.labels)
        for weights in islice(projections(rows, means, self.rank, self.learning_rate, seed), STEPS):
            codes = means @ weights.T
            yield Classifier(codes, Linear(weights, np.zeros_like(codes[0])), NearestMean(codes))


@dataclass(frozen=True, kw_only=True)
class Svm(Method):
    """One-against-the-rest SVMs on the embedding, with a threshold on the best margin."""

    name = "svm"
    work = 4

    cost: float = 1.0

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {"cost": space.suggest_float("cost", 0.03, 30, log=True)}

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        features = [problem.train.inputs.vectors] * problem.n_classes
        head = Linear(*one_against_the_rest(features, problem.train.labels, self.cost, seed))
        yield Classifier(one_hot(problem.n_classes), head, MaxRule())


@dataclass(frozen=True, kw_only=True)
class CbsSvm(Svm):
    """One-against-the-rest SVMs on a text's similarities to each class's centre."""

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


@dataclass(frozen=True, kw_only=True)
class WeibullSvm(Svm):
    """The SVMs, calibrated by Weibull models."""

    name = "weibull-svm"

    tail_size: int = 20

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return super().suggest(space) | suggest_tail_size(space)

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        [classifier] = super().fit(problem, seed)
        activations = classifier.activations(problem.train.inputs)
        detector = WeibullCalibration.fit(activations, problem.train.labels, self.tail_size)
        yield replace(classifier, detector=detector)
