"""How a model's error rates change as more of the classes are unknown to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Final

import numpy as np

from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.core.arrays import Mask
from oos_trainers.features.embedder import Embedder
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.scores import LabelledScores, OpennessPoint
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model_selection.ensemble import refit
from oos_trainers.model_selection.final_fit import EnsemblePlan
from oos_trainers.model_selection.left_out_reading import LeftOutReading
from oos_trainers.training.problem import FOLDS, Problem

KNOWN_SHARES: Final = (0.75, 0.5, 0.25)
DRAWS: Final = 2


def openness(known: int, classes: int, has_oos_rows: bool) -> float:
    """Scheirer's openness. The out-of-scope rows count as one more class that is only tested."""
    return 1 - math.sqrt(2 * known / (known + classes + has_oos_rows))


@dataclass(frozen=True)
class Draw:
    """A fit on `size` random classes, without one fold of rows."""

    size: int
    seed: int

    def is_scored(self, problem: Problem) -> Mask:
        return np.asarray((problem.row_folds == self.seed % FOLDS) & problem.counts_in_rates)

    def scores(
        self, plan: EnsemblePlan, problem: Problem, embedders: Sequence[Embedder]
    ) -> LabelledScores:
        """Of all classes' rows in that fold. A tuned encoder has seen them, and takes no part."""
        known = np.sort(
            np.random.default_rng(self.seed).permutation(problem.n_classes)[: self.size]
        )
        is_scored, members = self.is_scored(problem), zip(plan.recipes, plan.scales, strict=True)
        frozen = (each for each in members if not METHODS[each[0].method].uses_encoder)
        recipes, scales = zip(*frozen, strict=True)
        smaller = problem.leaving_out(is_scored).with_known_classes(known)
        ensemble = refit(recipes, scales, smaller).classifier
        reading = LeftOutReading(problem, plan.reader, embedders)
        scores = reading.read(np.flatnonzero(is_scored), smaller, lambda texts, _: ensemble(texts))
        return scores.against(problem.validation[is_scored].with_known_classes(known).label_sets)


def openness_draws(plan: EnsemblePlan, problem: Problem, seed: int) -> list[Draw]:
    if problem.guarded_class or all(METHODS[each.method].uses_encoder for each in plan.recipes):
        return []
    sizes = {max(2, int(share * problem.n_classes)) for share in KNOWN_SHARES} - {problem.n_classes}
    draws = (Draw(size, seed + n) for size in sorted(sizes, reverse=True) for n in range(DRAWS))
    return [draw for draw in draws if draw.is_scored(problem).any()]


def openness_curve(
    fitted: FittedClassifier, draws: Mapping[Draw, LabelledScores]
) -> list[OpennessPoint]:
    """The model as it is, if it has out-of-scope rows, and then fitted on fewer of its classes."""
    n_classes, has_oos_rows = len(fitted.classes), not fitted.left_out.lacks_oos_rows
    is_measured = has_oos_rows and n_classes > 1
    rates = {n_classes: [fitted.validation.rates(fitted.threshold)]} if is_measured else {}
    for draw, scores in draws.items():
        if scores.has_both_kinds:
            threshold = threshold_with_same_frr(scores, fitted.validation, fitted.threshold)
            answered = scores.with_classes_from(fitted.decision.label_cut)
            rates.setdefault(draw.size, []).append(answered.rates(threshold))
    return [
        OpennessPoint(
            openness=openness(size, n_classes, has_oos_rows),
            known_share=size / n_classes,
            eer=fmean(each.rates()["eer"] for each in found),
            macro_f1=fmean(each.macro_f1 for each in found),
        )
        for size, found in rates.items()
    ]
