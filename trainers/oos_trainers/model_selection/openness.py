"""How a model's error rates change as more of the classes are unknown to it."""

import math
from statistics import fmean
from typing import Final

import numpy as np

from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.scores import LabelledScores, OpennessPoint
from oos_trainers.model.ensemble import Ensemble, Recipe, Scale
from oos_trainers.model.model import Model
from oos_trainers.model_selection.ensemble import refit
from oos_trainers.model_selection.left_out_reading import LeftOutReading
from oos_trainers.training.problem import FOLDS, Problem

KNOWN_SHARES: Final = (0.75, 0.5, 0.25)
DRAWS: Final = 2


def openness(known: int, classes: int, has_oos_rows: bool) -> float:
    """Scheirer's openness. The out-of-scope rows count as one more class that is only tested."""
    return 1 - math.sqrt(2 * known / (known + classes + has_oos_rows))


def openness_curve(model: Model, problem: Problem, seed: int) -> list[OpennessPoint]:
    """The model as it is, if it has out-of-scope rows, and then fitted on fewer of its classes."""
    if problem.guarded_class is not None:
        return []
    fitted, problem, n_classes = model.fitted, problem.sample(seed), problem.n_classes
    has_oos_rows = not fitted.left_out.lacks_oos_rows
    rates = {n_classes: [fitted.validation.rates(fitted.threshold)] if has_oos_rows else []}
    for size in sorted({max(2, int(share * n_classes)) for share in KNOWN_SHARES} - {n_classes}):
        draws = (_scores_of_draw(model, problem, size, seed + draw) for draw in range(DRAWS))
        rates[size] = [
            scores.rates(threshold_with_same_frr(scores, fitted.validation, fitted.threshold))
            for scores in draws
            if scores and scores.has_both_kinds
        ]
    return [
        OpennessPoint(
            openness=openness(size, n_classes, has_oos_rows),
            known_share=size / n_classes,
            eer=fmean(each.rates()["eer"] for each in rates[size]),
            macro_f1=fmean(each.macro_f1 for each in rates[size]),
        )
        for size in sorted(rates, reverse=True)
        if rates[size]
    ]


def _scores_of_draw(model: Model, problem: Problem, size: int, seed: int) -> LabelledScores | None:
    """Fit on `size` random classes without one fold of rows, and score all classes' rows in it."""
    known = np.sort(np.random.default_rng(seed).permutation(problem.n_classes)[:size])
    is_scored = (problem.row_folds == seed % FOLDS) & problem.counts_in_rates
    if not (is_scored.any() and (members := _frozen_members(model.fitted.ensemble))):
        return None
    recipes, scales = zip(*members, strict=True)
    fitted, smaller = model.fitted, problem.leaving_out(is_scored).with_known_classes(known)
    ensemble = refit(recipes, scales, smaller).classifier
    reading = LeftOutReading(problem, fitted.reader, model.embedders)
    scores = reading.read(np.flatnonzero(is_scored), smaller, lambda inputs, _: ensemble(inputs))
    return scores.against(problem.validation[is_scored].with_known_classes(known).labels)


def _frozen_members(ensemble: Ensemble) -> list[tuple[Recipe, Scale]]:
    """A tuned encoder has seen the classes that are to be hidden, so it takes no part."""
    members = zip(ensemble.recipes, ensemble.scales, strict=True)
    return [each for each in members if not METHODS[each[0].method].uses_encoder]
