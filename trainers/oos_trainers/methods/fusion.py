"""The default method: ridge regression on several views of a text, read through an encoding."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.optional import has_gensim
from oos_trainers.core.text import digests
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.encodings.ces import descend
from oos_trainers.encodings.codes import (
    centred_cosines,
    class_mean_codes,
    one_hot,
    random_codes_for,
)
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.word_graph import word_graph_codes
from oos_trainers.errors import InputError
from oos_trainers.heads.blended_ridge import NEAREST
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace, suggest_screened_codes
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.blended_ridge import RidgeFit, fit_blended_ridge
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.problem import Problem, once_per_problem

ENCODINGS: Final = ("class-means", "one-hot", "random", "word-graph")
CES_ITERATIONS: Final = 4
CES_FOLDS: Final = 2
CES_ROWS_OF_A_KIND: Final = 500
WORD_GRAPH_DIMENSIONS: Final = 50


@dataclass(frozen=True, kw_only=True)
class Fusion(Method):
    """It learns the validation rows too, and is judged on their left-out scores."""

    name = "fusion"
    uses_screen = True
    scores_unseen_classes = True

    only_embedder: int | None = None
    """The index of the one embedder to read. None reads them all, with equal weight."""
    spelling_share: float = 0.3
    """The share of the character n-grams in the similarity."""
    negation_share: float = 0.06
    sharpness: float = 0.8
    """The kernel's gamma."""
    smoothing: float = 0.1
    """The ridge penalty. Both have names of their own, as `kernel-ridge` searches other ranges."""

    encoding: str = "class-means"
    """One of `ENCODINGS`, or "ces"."""
    ces_start: str = "class-means"
    ces_anchor: float = 1.0
    dimensions: int | None = None
    """The length N of a random code. None means the number of classes."""
    code_seed: int = 0

    code_weight: float = 2.0
    """The weight of the distance to the nearest code, beside the margin's weight of 1."""
    neighbour_weight: float = 0.1
    neighbours: int = 3
    oos_weight: float = 2.0
    """The weight of the out-of-scope output in the margin."""

    def __post_init__(self) -> None:
        if self.encoding not in (*ENCODINGS, "ces") or self.ces_start not in ENCODINGS:
            raise InputError(
                f"There is no such encoding. Choose from: {', '.join(ENCODINGS)}, or ces with one "
                "of those as ces_start."
            )

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params: Params = {
            "encoding": space.suggest_categorical("encoding", [*_usable_encodings(), "ces"]),
            "spelling_share": space.suggest_float("spelling_share", 0.0, 1.0),
            "negation_share": space.suggest_float("negation_share", 0.03, 0.12),
            "sharpness": space.suggest_float("sharpness", 0.4, 2.5, log=True),
            "smoothing": space.suggest_float("smoothing", 0.03, 1.0, log=True),
            "code_weight": space.suggest_float("code_weight", 0.0, 4.0),
            "neighbour_weight": space.suggest_float("neighbour_weight", 0.0, 1.5),
            "neighbours": space.suggest_int("neighbours", 1, NEAREST, log=True),
        }
        if space.n_embedders > 1:
            choices = [None, *range(space.n_embedders)]
            params["only_embedder"] = space.suggest_categorical("only_embedder", choices)
        if params["encoding"] == "ces":
            params["ces_start"] = space.suggest_categorical("ces_start", _usable_encodings())
            params["ces_anchor"] = space.suggest_float("ces_anchor", 0.3, 10.0, log=True)
        if params.get("ces_start", params["encoding"]) == "random":
            params |= suggest_screened_codes(space)
        return params

    @classmethod
    def first_draws(cls) -> list[Params]:
        """Each other encoding with the default settings, so that encodings can be compared."""
        defaults = asdict(cls()) | {"screen_rank": 1}
        names = ("one-hot", "random", "ces", "word-graph")
        return [defaults | {"encoding": n} for n in names if n in (*_usable_encodings(), "ces")]

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        return (candidate.classifier for candidate in self.candidates(problem, seed))

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate]:
        fit = self.fit_head(problem)
        if self.encoding == "ces":
            yield from self._ces(fit, problem, seed)
        else:
            yield self._candidate(fit, problem, self._codes(self.encoding, fit, problem))

    def refit(self, problem: Problem, seed: int, step: int, codes: Floats) -> Candidate:
        """Keep the trial's codes, so that the encoding that was logged is the one that ships."""
        if len(codes) != problem.n_classes:
            return super().refit(problem, seed, step, codes)
        return self._candidate(self.fit_head(problem), problem, codes)

    def fit_head(self, problem: Problem) -> RidgeFit:
        """The head does not depend on the encoding, so the first trials all share the default."""
        settings = self.head_settings(problem)
        if settings == Fusion().head_settings(problem):
            return _default_head(problem)
        return fit_blended_ridge(problem, **settings)

    def head_settings(self, problem: Problem) -> Params:
        shares = self._shares(len(problem.train.inputs.widths) or 1)
        return {"shares": shares, "gamma": self.sharpness, "ridge": self.smoothing}

    def _shares(self, n_embedders: int) -> tuple[float, ...]:
        if self.only_embedder is None:
            embedders = np.full(n_embedders, 1 / n_embedders)
        else:
            embedders = np.eye(n_embedders)[self.only_embedder]
        content = np.append((1 - self.spelling_share) * embedders, self.spelling_share)
        return (*((1 - self.negation_share) * content).tolist(), self.negation_share)

    def _codes(self, encoding: str, fit: RidgeFit, problem: Problem) -> Floats:
        match encoding:
            case "class-means" if fit.n_experts > 1:
                # Separate experts' outputs do not sum to 1. A direction that all codes share would
                # turn that error into distance, so it is taken out.
                return class_mean_codes(centred_cosines(fit.class_cosines))
            case "class-means":
                return class_mean_codes(fit.class_cosines)
            case "random":
                dimensions = self.dimensions or problem.n_classes
                return random_codes_for(problem, dimensions, self.code_seed)
            case "word-graph":
                return _word_graph_codes(problem)
            case _:
                return one_hot(problem.n_classes)

    def _candidate(self, fit: RidgeFit, problem: Problem, codes: Floats) -> Candidate:
        detector = FusedScores(
            self.neighbours,
            centres=np.zeros(3),
            weights=np.array([1, self.code_weight, self.neighbour_weight]),
            codes=codes,
            boosts=fit.boosts,
            oos_weight=self.oos_weight,
        ).standardised(fit.validation[~problem.validation.is_oos])
        return fit.candidate(detector, codes)

    def _ces(self, fit: RidgeFit, problem: Problem, seed: int) -> Iterator[Candidate]:
        """Move the codes by gradient descent, and score each row by codes that it did not move.

        An unseen class's rows all fall in one fold, so a gain must carry over to other classes.
        """
        start, rng = self._codes(self.ces_start, fit, problem), np.random.default_rng(seed)
        outputs = LinearOutputs.left_out(fit)
        row_folds = digests(problem.validation.inputs.texts).astype(np.int64) % CES_FOLDS
        class_folds = rng.permutation(problem.n_classes)[fit.unseen_labels] % CES_FOLDS
        fold_of = np.concatenate([row_folds, class_folds])
        parts = [outputs, *(outputs[fold_of != fold] for fold in range(CES_FOLDS))]
        paths = (
            descend(start, part.sample(CES_ROWS_OF_A_KIND, rng), self.ces_anchor) for part in parts
        )
        for iteration in islice(zip(*paths, strict=True), CES_ITERATIONS):
            whole, *folds = (self._candidate(fit, problem, codes) for codes in iteration)
            scores = np.choose(row_folds, [fold.validation.oos_score for fold in folds])
            unseen = np.choose(class_folds, np.array([fold.unseen for fold in folds]))
            yield Candidate(
                whole.classifier, replace(whole.validation, oos_score=scores), unseen, start
            )


def _usable_encodings() -> list[str]:
    return [name for name in ENCODINGS if name != "word-graph" or has_gensim()]


@once_per_problem
def _default_head(problem: Problem) -> RidgeFit:
    return fit_blended_ridge(problem, **Fusion().head_settings(problem))


@once_per_problem
def _word_graph_codes(problem: Problem) -> Floats:
    """They take ten times as long as the head, so all trials share one seed."""
    rows = problem.all_rows[~problem.all_rows.is_oos]
    return word_graph_codes(rows.inputs.cleaned, rows.labels, WORD_GRAPH_DIMENSIONS, seed=0)


def portfolio(n_embedders: int) -> list[Fusion]:
    """The default comes first. The others lean on the n-grams, or on one embedder each."""
    alone = range(n_embedders) if n_embedders > 1 else [None]
    return [
        Fusion(),
        Fusion(spelling_share=0.6, sharpness=1.5, smoothing=0.2),
        *(Fusion(only_embedder=index, spelling_share=0.1) for index in alone),
    ]
