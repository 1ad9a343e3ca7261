"""The methods of Pinhanez and Cavalin: one network, trained toward different class encodings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Final, Self

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import class_means
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.detectors.one_hot import MaxRule, SoftmaxRule
from oos_trainers.encodings.ces import push_apart
from oos_trainers.encodings.codes import one_hot, random_codes_for
from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.encodings.word_graph import word_graph_codes
from oos_trainers.heads.network import Network
from oos_trainers.methods.base import STEPS, Method, Params
from oos_trainers.methods.search_space import SearchSpace, suggest_screened_codes
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Recipe
from oos_trainers.training.candidate import Candidate, CrossFits, Preview, TrainedFolds
from oos_trainers.training.network import (
    LossGradient,
    NetworkTrainer,
    cross_entropy_gradient,
    squared_error_gradient,
)
from oos_trainers.training.previews import fold_previews
from oos_trainers.training.problem import Problem

PREVIEWS: Final = 8
"""ASHA judges a trial after the second preview, and after the eighth."""


@dataclass(frozen=True, kw_only=True)
class NetworkMethod(Method):
    """The defaults are those of Pinhanez and Cavalin."""

    work = 4

    hidden: int = 768
    dropout: float = 0.1
    learning_rate: float = 1e-3
    epochs: int = 50

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "dropout": space.suggest_float("dropout", 0.0, 0.3),
            "learning_rate": space.suggest_float("learning_rate", 5e-4, 5e-3, log=True),
        }

    @property
    def uses_gpu(self) -> bool:
        return True

    def steps(
        self, problem: Problem, seed: int, with_previews: bool = False
    ) -> Iterator[Preview | Candidate[Classifier]]:
        """Left-out scores take nine networks, so ASHA first judges a trial by one."""
        if with_previews:
            previews = islice(fold_previews(self.fit, problem, seed), PREVIEWS)
            yield from map(partial(Preview, self.codes(problem, seed)), previews)
        for step in self.candidates(problem, seed):
            assert isinstance(step.left_out, CrossFits)
            trained = TrainedFolds.of(step.classifier, step.left_out)
            yield replace(trained.candidate(problem), kept=(trained,), start_codes=step.start_codes)

    def refit(self, problem: Problem, recipe: Recipe) -> Candidate[Classifier]:
        match recipe.kept:
            case [TrainedFolds() as trained] if trained.problem_digest == problem.digest:
                return trained.candidate(problem)
            case _:
                return super().refit(problem, recipe)

    def codes(self, problem: Problem, seed: int) -> Floats:
        """The targets that it starts with."""
        return one_hot(problem.n_classes)

    def trainer(self, rows: Rows, outputs: int, seed: int) -> NetworkTrainer:
        return NetworkTrainer(
            rows,
            hidden=self.hidden,
            outputs=outputs,
            dropout=self.dropout,
            learning_rate=self.learning_rate,
            seed=seed,
        )

    def networks(
        self, rows: Rows, codes: Floats, loss_gradient: LossGradient, seed: int
    ) -> Iterator[Network]:
        trainer = self.trainer(rows, codes.shape[1], seed)
        for _ in range(STEPS):
            yield trainer.train(self.epochs // STEPS, codes, loss_gradient)

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        """Regress onto the codes with squared error, and score by the distance to the nearest."""
        codes = self.codes(problem, seed)
        for network in self.networks(problem.train, codes, squared_error_gradient, seed):
            yield Classifier(codes, network, DistanceRule(codes))


@dataclass(frozen=True, kw_only=True)
class Softmax(NetworkMethod):
    """Trains with cross-entropy, and rejects a text whose largest probability is too small."""

    name = "softmax"

    @property
    def suits_several_labels(self) -> bool:
        return True

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        codes = self.codes(problem, seed)
        for network in self.networks(problem.train, codes, cross_entropy_gradient, seed):
            yield Classifier(codes, network, SoftmaxRule())


@dataclass(frozen=True, kw_only=True)
class Max(NetworkMethod):
    """Rejects a text whose largest output is too small. Squared error keeps outputs near [0, 1]."""

    name = "max"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        for classifier in super().fit(problem, seed):
            yield replace(classifier, detector=MaxRule())


@dataclass(frozen=True, kw_only=True)
class OneHotDistance(NetworkMethod):
    """Rejects a text whose output is far from every one-hot vector."""

    name = "one-hot-distance"


@dataclass(frozen=True, kw_only=True)
class RandomEncoding(NetworkMethod):
    """Trains toward one of the random encodings that did best in the screen."""

    name = "random-encoding"
    uses_screen = True

    dimensions: int = 30
    code_seed: int = 0

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        codes = suggest_screened_codes(space)
        return super().suggest(space) | codes

    @classmethod
    def to_compare(cls, screened: Sequence[ScreenedEncoding]) -> list[Self]:
        return [cls(dimensions=screened[0].dimensions, code_seed=screened[0].seed)]

    def codes(self, problem: Problem, seed: int) -> Floats:
        return random_codes_for(problem, self.dimensions, self.code_seed)


@dataclass(frozen=True, kw_only=True)
class WordGraph(NetworkMethod):
    """The method of Cavalin et al. (2020), with the sizes that Pinhanez and Cavalin give it."""

    name = "word-graph"

    hidden: int = 800
    dimensions: int = 200

    def codes(self, problem: Problem, seed: int) -> Floats:
        rows = problem.train
        return word_graph_codes(rows.inputs.cleaned, rows.labels, self.dimensions, seed)


@dataclass(frozen=True, kw_only=True)
class ClassEncodingSearch(NetworkMethod):
    """The paper's CES, an iteration a step. Its closed form is an encoding of `fusion`."""

    name = "ces"
    work = 16
    uses_screen = True

    iterations: int = STEPS
    dimensions: int | None = None
    """The length N of a code. None means the number of classes."""
    code_seed: int | None = 0
    """The seed of the initial random codes. None starts from one-hot codes."""

    step_size: float = 0.01
    """The paper's lambda. Ten steps of this size go as far as its thousand of 1e-4."""
    restart_weights: bool = True

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params: Params = {"code_seed": None}
        if space.suggest_categorical("start", ["one-hot", "screened"]) == "screened":
            size = space.suggest_categorical(
                "dimensions", sorted({e.dimensions for e in space.screened})
            )
            best = next(encoding for encoding in space.screened if encoding.dimensions == size)
            params = {"dimensions": size, "code_seed": best.seed}
        params["step_size"] = space.suggest_float("step_size", 1e-4, 0.3, log=True)
        params["restart_weights"] = space.suggest_categorical("restart_weights", [True, False])
        return params | super().suggest(space)

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate[Classifier]]:
        start = self.codes(problem, seed)
        return (replace(step, start_codes=start) for step in super().candidates(problem, seed))

    def codes(self, problem: Problem, seed: int) -> Floats:
        if self.code_seed is None:
            return one_hot(problem.n_classes)
        return random_codes_for(problem, self.dimensions or problem.n_classes, self.code_seed)

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        rows, codes = problem.train, self.codes(problem, seed)
        trainer = self.trainer(rows, codes.shape[1], seed)
        # A warm-started network needs fewer epochs, because the codes move only a little.
        epochs = self.epochs if self.restart_weights else self.epochs // 5
        for _ in range(self.iterations):
            network = trainer.train(epochs, codes, squared_error_gradient)
            yield Classifier(codes, network, DistanceRule(codes))
            class_outputs = class_means(network(rows.inputs).outputs, rows.labels)
            codes = push_apart(codes, class_outputs, self.step_size)
            if self.restart_weights:
                seed += 1
                trainer = self.trainer(rows, codes.shape[1], seed)
