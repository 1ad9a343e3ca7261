"""The methods of Pinhanez and Cavalin: one network, trained toward different class encodings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import class_means
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.detectors.one_hot import MaxRule, SoftmaxRule
from oos_trainers.encodings.ces import descend, push_apart
from oos_trainers.encodings.codes import one_hot, random_codes_for
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import MAX_ROWS_OF_A_KIND
from oos_trainers.encodings.word_graph import word_graph_codes
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.heads.network import Network
from oos_trainers.methods.base import STEPS, Method, Params
from oos_trainers.methods.search_space import SearchSpace, suggest_screened_codes
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.candidate import Candidate, cross_fitted
from oos_trainers.training.network import (
    LossGradient,
    NetworkTrainer,
    cross_entropy_gradient,
    squared_error_toward,
)
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class NetworkMethod(Method):
    """The defaults are those of Pinhanez and Cavalin."""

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
        self, rows: Rows, outputs: int, loss_gradient: LossGradient, seed: int
    ) -> Iterator[Network]:
        trainer = self.trainer(rows, outputs, seed)
        for _ in range(STEPS):
            yield trainer.train(self.epochs // STEPS, loss_gradient)

    def fit_toward(self, codes: Floats, rows: Rows, seed: int) -> Iterator[Classifier]:
        """Regress onto the codes with squared error, and score by the distance to the nearest."""
        for network in self.networks(rows, codes.shape[1], squared_error_toward(codes), seed):
            yield Classifier(codes, network, DistanceRule(codes))


@dataclass(frozen=True, kw_only=True)
class Softmax(NetworkMethod):
    """Trains with cross-entropy, and rejects a text whose largest probability is too small."""

    name = "softmax"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        for network in self.networks(
            problem.train, problem.n_classes, cross_entropy_gradient, seed
        ):
            yield Classifier(one_hot(problem.n_classes), network, SoftmaxRule())


@dataclass(frozen=True, kw_only=True)
class Max(NetworkMethod):
    """Rejects a text whose largest output is too small. Squared error keeps outputs near [0, 1]."""

    name = "max"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        for classifier in self.fit_toward(one_hot(problem.n_classes), problem.train, seed):
            yield replace(classifier, detector=MaxRule())


@dataclass(frozen=True, kw_only=True)
class OneHotDistance(NetworkMethod):
    """Rejects a text whose output is far from every one-hot vector."""

    name = "one-hot-distance"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        return self.fit_toward(one_hot(problem.n_classes), problem.train, seed)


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

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        codes = random_codes_for(problem, self.dimensions, self.code_seed)
        return self.fit_toward(codes, problem.train, seed)


@dataclass(frozen=True, kw_only=True)
class WordGraph(NetworkMethod):
    """The method of Cavalin et al. (2020), with the sizes that Pinhanez and Cavalin give it."""

    name = "word-graph"

    hidden: int = 800
    dimensions: int = 200

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        rows = problem.train
        codes = word_graph_codes(rows.inputs.cleaned, rows.labels, self.dimensions, seed)
        return self.fit_toward(codes, rows, seed)


@dataclass(frozen=True, kw_only=True)
class ClassEncodingSearch(NetworkMethod):
    """Each step is one iteration, either of the paper's algorithm or of its closed form."""

    name = "ces"
    uses_screen = True

    iterations: int = STEPS
    dimensions: int | None = None
    """The length N of a code. None means the number of classes."""
    code_seed: int | None = 0
    """The seed of the initial random codes. None starts from one-hot codes."""

    step_size: float = 0.01
    """The paper's lambda. Ten steps of this size go as far as its thousand of 1e-4."""
    restart_weights: bool = True

    closed_form: bool = False
    """Use the screen's kernel-ridge head, and move the codes through it with no retraining."""
    kernel_gamma: float = 2.0
    anchor: float = 3.0

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params: Params = {"code_seed": None}
        if space.suggest_categorical("start", ["one-hot", "screened"]) == "screened":
            size = space.suggest_categorical(
                "dimensions", sorted({e.dimensions for e in space.screened})
            )
            best = next(encoding for encoding in space.screened if encoding.dimensions == size)
            params = {"dimensions": size, "code_seed": best.seed}
        if space.suggest_categorical("closed_form", [True, False]):
            params["kernel_gamma"] = space.suggest_float("kernel_gamma", 1.5, 4.0, log=True)
            params["anchor"] = space.suggest_float("anchor", 1.0, 10.0, log=True)
            return params | {"closed_form": True}
        params["step_size"] = space.suggest_float("step_size", 1e-4, 0.3, log=True)
        params["restart_weights"] = space.suggest_categorical("restart_weights", [True, False])
        return params | super().suggest(space)

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        search = self._through_screen if self.closed_form else self._by_retraining
        return islice(search(self._start(problem), problem, seed), self.iterations)

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate]:
        steps = partial(cross_fitted, self.fit) if self.closed_form else super().candidates
        return (replace(step, start_codes=self._start(problem)) for step in steps(problem, seed))

    def _start(self, problem: Problem) -> Floats:
        if self.code_seed is None:
            return one_hot(problem.n_classes)
        return random_codes_for(problem, self.dimensions or problem.n_classes, self.code_seed)

    def _by_retraining(self, codes: Floats, problem: Problem, seed: int) -> Iterator[Classifier]:
        rows = problem.train
        trainer = self.trainer(rows, codes.shape[1], seed)
        # A warm-started network needs fewer epochs, because the codes move only a little.
        epochs = self.epochs if self.restart_weights else self.epochs // 5
        while True:
            network = trainer.train(epochs, squared_error_toward(codes))
            yield Classifier(codes, network, DistanceRule(codes))
            class_outputs = class_means(network(rows.inputs).outputs, rows.labels)
            codes = push_apart(codes, class_outputs, self.step_size)
            if self.restart_weights:
                seed += 1
                trainer = self.trainer(rows, codes.shape[1], seed)

    def _through_screen(self, start: Floats, problem: Problem, seed: int) -> Iterator[Classifier]:
        targets = one_hot(problem.n_classes)
        head = KernelRidge.fit(problem.train, targets, seed=seed, gamma=self.kernel_gamma)
        outputs = LinearOutputs.of_head(head, problem.validation)
        sample = outputs.sample(MAX_ROWS_OF_A_KIND, np.random.default_rng(seed))
        for codes in descend(start, sample, self.anchor):
            yield Classifier(codes, head.toward(codes), DistanceRule(codes))
