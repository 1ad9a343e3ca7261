"""The default method: ridge regression on several views of a text, read through an encoding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.label_sets import OOS, pairs
from oos_trainers.core.optional import has_gensim
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.detectors.openmax import OpenMax
from oos_trainers.encodings.ces import descend
from oos_trainers.encodings.codes import (
    centred_cosines,
    class_mean_codes,
    extended_codes,
    one_hot,
    random_codes_for,
)
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import MAX_ROWS_OF_A_KIND, ScreenedEncoding
from oos_trainers.encodings.word_graph import word_graph_codes
from oos_trainers.errors import InputError
from oos_trainers.heads.blended_ridge import NEAREST
from oos_trainers.methods.base import Method, Params
from oos_trainers.methods.search_space import SearchSpace, suggest_openmax, suggest_screened_codes
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Recipe
from oos_trainers.training.blended_ridge import RidgeFit, fit_blended_ridge
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.learnt_rows import learnt_rows_of
from oos_trainers.training.problem import ENOUGH_VALIDATION_ROWS, FOLDS, Problem, once_per_problem
from oos_trainers.training.ridge_left_out import RidgeLeftOut

ENCODINGS: Final = ("class-means", "one-hot", "random", "word-graph")
DETECTORS: Final = ("fused-scores", "openmax")
LOGIT_SCALE: Final = 10.0
CES_ITERATIONS: Final = 4
CES_FOLDS: Final = 2
WORD_GRAPH_DIMENSIONS: Final = 50
GUARD_NEIGHBOUR_WEIGHT: Final = 2.5
"""A guard's clusters have arbitrary borders, so its nearest rows count this much more."""


@dataclass(frozen=True, kw_only=True)
class Fusion(Method):
    """Its head gives left-out scores in closed form, so any encoding or detector on it is cheap."""

    name = "fusion"
    uses_screen = True

    only_embedder: int | None = None
    """The index of the one embedder to read. None reads them all, with equal weight."""
    spelling_share: float = 0.3
    """The share of the character n-grams in the similarity."""
    word_share: float = 0.1
    """The share of the words and their ordered pairs."""
    negation_share: float = 0.06
    sharpness: float = 0.8
    """The kernel's gamma."""
    smoothing: float = 0.1
    """The ridge penalty. Both have names of their own, as `kernel-ridge` searches other ranges."""
    distrust: float = 5.0
    """A teacher's rows get this many times the penalty."""

    encoding: str = "class-means"
    """One of `ENCODINGS`, or "ces"."""
    ces_start: str = "class-means"
    ces_anchor: float = 1.0
    dimensions: int | None = None
    """The length N of a random code. None means the number of classes."""
    code_seed: int = 0

    detector: str = "fused-scores"
    """One of `DETECTORS`. OpenMax reads one-hot outputs, so it goes with that encoding."""
    tail_size: int = 20
    alpha: int = 10
    code_weight: float = 2.0
    """The weight of the distance to the nearest code, beside the margin's weight of 1."""
    neighbour_weight: float = 0.1
    far_weight: float = 3.0
    """The further weight of the distance to the nearest rows, where that is unusually large."""
    neighbours: int = 3
    oos_weight: float = 2.0
    """The weight of the out-of-scope output in the margin."""

    def __post_init__(self) -> None:
        if self.encoding not in (*ENCODINGS, "ces") or self.ces_start not in ENCODINGS:
            raise InputError(
                f"There is no such encoding. Choose from: {', '.join(ENCODINGS)}, or ces with one "
                "of those as ces_start."
            )
        if self.detector not in DETECTORS:
            raise InputError(f"There is no such detector. Choose from: {', '.join(DETECTORS)}.")

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params: Params = {
            "spelling_share": space.suggest_float("spelling_share", 0.0, 1.0),
            "word_share": space.suggest_float("word_share", 0.07, 0.25),
            "negation_share": space.suggest_float("negation_share", 0.03, 0.12),
            "sharpness": space.suggest_float("sharpness", 0.4, 2.5, log=True),
            "smoothing": space.suggest_float("smoothing", 0.03, 1.0, log=True),
        }
        if space.n_embedders > 1:
            choices = [None, *range(space.n_embedders)]
            params["only_embedder"] = space.suggest_categorical("only_embedder", choices)
        # One draw, so that OpenMax gets as many of the random trials as one encoding does.
        openmax = [] if space.has_several_labels else ["openmax"]
        rule = space.suggest_categorical("rule", [*_usable_encodings(), "ces", *openmax])
        if rule == "openmax":
            return params | {"encoding": "one-hot", "detector": rule} | suggest_openmax(space)
        params |= {
            "encoding": rule,
            "code_weight": space.suggest_float("code_weight", 0.0, 4.0),
            "neighbour_weight": space.suggest_float("neighbour_weight", 0.0, 1.5),
            "far_weight": space.suggest_float("far_weight", 0.0, 6.0),
            "neighbours": space.suggest_int("neighbours", 1, NEAREST, log=True),
        }
        if rule == "ces":
            params["ces_start"] = space.suggest_categorical("ces_start", _usable_encodings())
            params["ces_anchor"] = space.suggest_float("ces_anchor", 0.3, 10.0, log=True)
        if params.get("ces_start", rule) == "random":
            params |= suggest_screened_codes(space)
        return params

    @classmethod
    def to_compare(cls, screened: Sequence[ScreenedEncoding]) -> list[Self]:
        """Each other encoding and detector, on the default's head."""
        return [
            cls(encoding="random", dimensions=screened[0].dimensions, code_seed=screened[0].seed),
            cls(encoding="ces"),
            cls(encoding="one-hot", detector="openmax"),
            cls(encoding="one-hot"),
            *([cls(encoding="word-graph")] if has_gensim() else []),
            *(cls(encoding="one-hot", detector="openmax", tail_size=size) for size in (5, 80)),
        ]

    @property
    def suits_several_labels(self) -> bool:
        """To OpenMax, a text with two classes is an outlier of both."""
        return self.detector != "openmax"

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        """The detector is scaled on left-out rows, so training rows serve as validation rows."""
        rows = problem.train_and_negatives
        scored = replace(problem, validation=rows[:: 1 + len(rows) // ENOUGH_VALIDATION_ROWS])
        return (candidate.classifier for candidate in self.candidates(scored, seed))

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate[Classifier]]:
        return self.candidates_from(self.fit_head(problem), problem, seed)

    def candidates_from(
        self, fit: RidgeFit, problem: Problem, seed: int
    ) -> Iterator[Candidate[Classifier]]:
        if self.detector == "openmax":
            yield self._openmax(fit, problem)
        elif self.encoding == "ces":
            yield from self._ces(fit, problem, seed)
        else:
            yield _candidate(
                fit, problem, [self._fused(fit, problem, self._codes(self.encoding, fit, problem))]
            )

    def refit(self, problem: Problem, recipe: Recipe) -> Candidate[Classifier]:
        """Keep the trial's codes, so that the encoding that was logged is the one that ships."""
        if not (detectors := [each for each in recipe.kept if isinstance(each, FusedScores)]):
            return super().refit(problem, recipe)
        fit = self.fit_head(problem)
        if (known := problem.class_positions) is not None:
            detectors = [detector.with_known_classes(known) for detector in detectors]
        extended = [
            replace(
                each,
                codes=extended_codes(each.codes, fit.class_cosines),
                boosts=fit.boosts,
                adds_codes=problem.has_several_labels,
            )
            for each in detectors
        ]
        return _candidate(fit, problem, extended)

    def fit_head(self, problem: Problem) -> RidgeFit:
        """The head does not depend on the encoding, so the first trials all share the default."""
        settings = self.head_settings(problem)
        if settings == Fusion().head_settings(problem):
            return _default_head(problem)
        return fit_blended_ridge(problem, **settings)

    def head_settings(self, problem: Problem) -> Params:
        """The more labels a row has, the flatter the kernel, so that a text's parts add up."""
        shares, count = self._shares(len(problem.train.inputs.widths) or 1), problem.labels_a_row
        return {
            "shares": shares,
            "gamma": self.sharpness / count,
            "ridge": self.smoothing / count**2,
            "distrust": self.distrust,
        }

    def _shares(self, n_embedders: int) -> tuple[float, ...]:
        if self.only_embedder is None:
            embedders = np.full(n_embedders, 1 / n_embedders)
        else:
            embedders = np.eye(n_embedders)[self.only_embedder]
        content = np.append((1 - self.spelling_share) * embedders, self.spelling_share)
        content = np.append((1 - self.word_share) * content, self.word_share)
        return (*((1 - self.negation_share) * content).tolist(), self.negation_share)

    def _codes(self, encoding: str, fit: RidgeFit, problem: Problem) -> Floats:
        match encoding:
            case "class-means" if len(fit.inverse_rows) > 1:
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

    def _fused(self, fit: RidgeFit, problem: Problem, codes: Floats) -> FusedScores:
        more = 0 if problem.guarded_class is None else GUARD_NEIGHBOUR_WEIGHT
        weights = np.array([1, self.code_weight, self.neighbour_weight + more])
        detector = FusedScores(
            self.neighbours,
            np.zeros(3),
            weights,
            codes,
            fit.boosts,
            self.oos_weight,
            self.far_weight,
            adds_codes=problem.has_several_labels,
        )
        return detector.standardised(fit.validation[~problem.validation.is_oos])

    def _ces(self, fit: RidgeFit, problem: Problem, seed: int) -> Iterator[Candidate[Classifier]]:
        """Move the codes by gradient descent, and again without each half of the rows and classes.

        An unseen class's rows all fall in one half, so a gain must carry over to other classes.
        """
        start, rng = self._codes(self.ces_start, fit, problem), np.random.default_rng(seed)
        outputs = LinearOutputs.left_out(fit, problem)
        fold_of = np.append(problem.row_folds, problem.unseen_folds) % CES_FOLDS
        parts = [outputs, *(outputs[fold_of != fold] for fold in range(CES_FOLDS))]
        paths = (
            descend(start, part.sample(MAX_ROWS_OF_A_KIND, rng), self.ces_anchor) for part in parts
        )
        for iteration in islice(zip(*paths, strict=True), CES_ITERATIONS):
            detectors = [self._fused(fit, problem, codes) for codes in iteration]
            yield replace(_candidate(fit, problem, detectors), start_codes=start)

    def _openmax(self, fit: RidgeFit, problem: Problem) -> Candidate[Classifier]:
        """Fit the tails on left-out outputs, as a learnt row's own are almost its target."""
        learnt = learnt_rows_of(problem)
        (positions, labels), places = pairs(learnt.rows.label_sets), learnt.validation_places

        def fit_without(rows: Ints) -> OpenMax:
            is_used = ~np.isin(positions, rows)
            is_used = (is_used | ~np.isin(labels, labels[is_used])) & (labels != OOS)
            outputs, tail = fit.learnt_outputs[positions[is_used], :-1], self.tail_size
            return OpenMax.fit(
                outputs, labels[is_used], tail_size=tail, alpha=self.alpha, scale=LOGIT_SCALE
            )

        def fit_left_out() -> RidgeLeftOut:
            detectors = [fit_without(places[problem.row_folds == n]) for n in range(FOLDS)]
            return RidgeLeftOut(problem, fit, detectors)

        classifier = Classifier(one_hot(problem.n_classes), fit.head, fit_without(places[:0]))
        return Candidate(classifier, fit_left_out)


def _candidate(
    fit: RidgeFit, problem: Problem, detectors: Sequence[FusedScores]
) -> Candidate[Classifier]:
    """The first detector ships. CES has one more for each half, which scores that half's rows."""
    classifier = Classifier(detectors[0].codes, fit.head, detectors[0])
    return Candidate(
        classifier,
        partial(RidgeLeftOut, problem, fit, detectors[1:] or detectors),
        tuple(detectors),
    )


def _usable_encodings() -> list[str]:
    return [name for name in ENCODINGS if name != "word-graph" or has_gensim()]


@once_per_problem
def _default_head(problem: Problem) -> RidgeFit:
    return fit_blended_ridge(problem, **Fusion().head_settings(problem))


@once_per_problem
def _word_graph_codes(problem: Problem) -> Floats:
    """They take ten times as long as the head, so all trials share one seed."""
    rows = problem.all_rows[~problem.all_rows.is_oos].one_for_each_label()
    return word_graph_codes(rows.inputs.cleaned, rows.labels, WORD_GRAPH_DIMENSIONS, seed=0)


def portfolio(n_embedders: int) -> list[Fusion]:
    """The settings that join the default in a search's ensemble. `benchmarks.portfolio` chose them.

    They lean on the n-grams, or on one embedder each.
    """
    alone = range(n_embedders) if n_embedders > 1 else [None]
    return [
        Fusion(spelling_share=0.6, sharpness=1.5, smoothing=0.2),
        *(Fusion(only_embedder=index, spelling_share=0.1) for index in alone),
    ]
