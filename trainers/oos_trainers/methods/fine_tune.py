"""The encoder itself is trained toward a class encoding, and then read by `fusion`."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import class_means
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.encodings.codes import random_codes_for
from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.encodings.targets import STRETCHES, TARGETS, next_targets, start_targets
from oos_trainers.errors import InputError
from oos_trainers.features.cache import remembering
from oos_trainers.heads.tuned import Tuned, joined
from oos_trainers.methods.base import Params
from oos_trainers.methods.fusion import Fusion
from oos_trainers.methods.search_space import SearchSpace, suggest_screened_codes
from oos_trainers.model.adapters import Adapters
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.ensemble import Recipe
from oos_trainers.training.candidate import Candidate, Preview
from oos_trainers.training.previews import Encode, Stage, preview_scores
from oos_trainers.training.problem import FOLDS, Problem
from oos_trainers.training.ridge_left_out import RidgeLeftOut
from oos_trainers.training.tuned_left_out import (
    TunedLeftOut,
    rows_of_adapter,
    tuned_problem,
    with_left_out_rows,
)

if TYPE_CHECKING:
    from oos_trainers.training.encoder import TrainableEncoder

BATCH: Final = 32
MAX_ROWS_A_PASS: Final = 480
ROWS_A_MEAN: Final = 20


@dataclass(frozen=True, kw_only=True)
class FineTune(Fusion):
    """A trial tunes five adapters: one that ships, and four that give its left-out scores."""

    name = "fine-tune"
    uses_encoder = True
    work = 100

    target: str = "class-means"
    """One of `TARGETS`. Random codes are those of `dimensions` and `code_seed`."""
    passes: int = 4
    adapter_rate: float = 3e-3
    cosine_scale: float = 10.0
    cosine_margin: float = 0.1
    tuned_share: float = 0.9
    """The tuned vectors' share in the head's similarity, beside the frozen ones'."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target not in TARGETS:
            raise InputError(f"There is no such target. Choose from: {', '.join(TARGETS)}.")

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params: Params = {
            "target": space.suggest_categorical("target", space.targets),
            "passes": space.suggest_int("passes", 3, 10, log=True),
            "adapter_rate": space.suggest_float("adapter_rate", 1.5e-3, 8e-3, log=True),
            "cosine_scale": space.suggest_float("cosine_scale", 5, 20, log=True),
            "cosine_margin": space.suggest_float("cosine_margin", 0, 0.3),
        }
        return params | (suggest_screened_codes(space) if params["target"] == "random" else {})

    @classmethod
    def to_compare(cls, screened: Sequence[ScreenedEncoding]) -> list[Self]:
        return [cls()]

    @classmethod
    def toward(cls, target: str, screened: Sequence[ScreenedEncoding]) -> Self:
        if target != "random":
            return cls(target=target)
        return cls(target=target, dimensions=screened[0].dimensions, code_seed=screened[0].seed)

    @property
    def uses_gpu(self) -> bool:
        return True

    def steps(
        self, problem: Problem, seed: int, with_previews: bool = False
    ) -> Iterator[Preview | Candidate[Classifier]]:
        """The adapter that ships is tuned last, so a trial that ASHA stops never pays for it."""
        from oos_trainers.training.encoder import TrainableEncoder  # It imports torch.

        if problem.encoder is None:
            raise ValueError("Fine-tuning needs a problem with an encoder.")
        encoder = TrainableEncoder.of(problem.encoder)
        frozen = remembering(lambda texts: encoder(texts, None))
        in_scope = problem.all_rows[~problem.all_rows.is_oos]
        start = self._start_targets(problem, in_scope, frozen)

        def stages(rows: Rows) -> Iterator[Stage]:
            targets = self._start_targets(problem, rows, frozen)
            return self._stages(encoder, rows, targets, len(in_scope), seed)

        folds = zip(*(stages(rows_of_adapter(problem, n)) for n in range(FOLDS)), strict=True)
        for stretch in islice(folds, STRETCHES - 1):
            if with_previews:
                yield Preview(start, preview_scores(problem, encoder, stretch))
        by_fold = tuple(stage.adapter.astype(np.float16) for stage in next(folds))
        *_, last = stages(in_scope)
        adapters = Adapters(last.adapter, by_fold, last.targets)
        candidate = self._candidate(problem, adapters, encoder, seed)
        yield replace(candidate, start_codes=start if self.target == "ces" else None)

    def candidates(self, problem: Problem, seed: int) -> Iterator[Candidate[Classifier]]:
        return (step for step in self.steps(problem, seed) if isinstance(step, Candidate))

    def refit(self, problem: Problem, recipe: Recipe) -> Candidate[Classifier]:
        """Keep the trial's adapters. A guard's recipe loses them when its clusters change."""
        match recipe.kept:
            case [Adapters() as adapters] if problem.encoder:
                return self._candidate(problem, adapters, problem.encoder, recipe.seed)
            case _:
                return next(self.candidates(problem, recipe.seed))

    def _start_targets(
        self, problem: Problem, rows: Rows, frozen: Callable[[list[str]], Floats]
    ) -> Floats:
        rows = rows.one_for_each_label()
        classes = np.unique(rows.labels)
        few = rows[
            np.concatenate([np.flatnonzero(rows.labels == n)[:ROWS_A_MEAN] for n in classes])
        ]
        means = class_means(frozen(few.inputs.cleaned), few.labels)
        codes = random_codes_for(problem, self.dimensions or problem.n_classes, self.code_seed)
        return start_targets(self.target, means, codes[classes])

    def _stages(
        self, encoder: "TrainableEncoder", rows: Rows, targets: Floats, n_rows: int, seed: int
    ) -> Iterator[Stage]:
        """Every adapter takes as many steps and passes as the one that learns all `n_rows` does."""
        from oos_trainers.training.encoder import AdapterTrainer

        steps = math.ceil(self.passes * min(n_rows, MAX_ROWS_A_PASS) / BATCH / STRETCHES)
        classes = np.unique(rows.one_for_each_label().labels)
        trainer = AdapterTrainer(
            encoder,
            rows.with_known_classes(classes),
            steps=steps * STRETCHES,
            batch=math.ceil(BATCH * len(rows) / n_rows),
            learning_rate=self.adapter_rate,
            scale=self.cosine_scale,
            margin=self.cosine_margin,
            seed=seed,
        )
        for _ in range(STRETCHES):
            class_outputs = trainer.train(steps, targets)
            yield Stage(trainer.adapter, targets, classes)
            targets = next_targets(self.target, targets, class_outputs)

    def _candidate(
        self, problem: Problem, adapters: Adapters, encode: Encode, seed: int
    ) -> Candidate[Classifier]:
        assert problem.encoder, "The callers have checked."

        def tune_with(adapter: Floats) -> Callable[[Inputs], Inputs]:
            vectors = remembering(lambda texts: encode(texts, adapter))
            return lambda inputs: joined(inputs, vectors(inputs.cleaned), self.tuned_share)

        tunes = list(map(tune_with, adapters.by_fold))
        problems = [tuned_problem(problem, tune) for tune in tunes]
        # The similarities of the rows live as long as their problem, so each fit gets a copy.
        fits = [self.fit_head(replace(each)) for each in problems]
        whole = tuned_problem(problem, tune_with(adapters.whole))
        fit = with_left_out_rows(self.fit_head(whole), fits, problem)
        *_, read = self.candidates_from(fit, whole, seed)

        def fit_left_out() -> TunedLeftOut:
            assert isinstance(read.left_out, RidgeLeftOut)
            detectors = read.left_out.detectors
            by_fold = [RidgeLeftOut(*pair, detectors) for pair in zip(problems, fits, strict=True)]
            return TunedLeftOut(problem, read.left_out, by_fold, tunes)

        head = Tuned(problem.encoder, adapters.whole, self.tuned_share, fit.head)
        classifier = Classifier(adapters.targets, head, read.classifier.detector)
        return Candidate(classifier, fit_left_out, (adapters,))
