"""Quick measures of networks and adapters while they are still learning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.origins import Use, may
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem
from oos_trainers.training.tuned_left_out import adapter_folds

PREVIEW_ROWS: Final = 160

Encode: TypeAlias = Callable[[list[str], Floats], Floats]
"""Embeds texts with an adapter."""


@dataclass(frozen=True)
class Stage:
    """An adapter after a stretch of training, with the targets of the classes that it learns."""

    adapter: Floats
    targets: Floats
    classes: Ints


def fold_previews(
    fit: Callable[[Problem, int], Iterator[Classifier]], problem: Problem, seed: int
) -> Iterator[LeftOutScores]:
    """Train once, without one fold of classes and half of the validation rows."""
    known, is_scored = np.flatnonzero(problem.class_folds), problem.row_folds % 2 == 0
    rows = problem.validation
    is_absent = problem.has_class_in(0, rows)
    is_unseen = is_absent & problem.can_be_unseen
    scored = rows[is_scored & ~is_absent].with_known_classes(known)
    if (
        len(known) > 1
        and is_unseen.any()
        and may(Use.VALIDATE, scored[~scored.is_oos].origins).any()
    ):
        for classifier in fit(problem.leaving_out(is_scored).with_known_classes(known), seed):
            unseen = classifier(rows[is_unseen].inputs).oos
            yield LeftOutScores(classifier.score(scored), unseen, scored.origins)


def preview_scores(problem: Problem, encode: Encode, stages: Sequence[Stage]) -> LeftOutScores:
    """Score a sample of the rows by the cosine to the nearest target, which needs no head."""
    in_scope = np.flatnonzero(~problem.validation.is_oos)
    sample = np.random.default_rng(0).permutation(in_scope)[:PREVIEW_ROWS]
    rows = problem.validation[sample]

    def scored_by(folds: Ints) -> DetectorOutput:
        cosines = np.full((len(rows), problem.n_classes), -1, np.float32)
        for fold in np.unique(folds):
            stage, texts = stages[fold], rows[folds == fold].inputs.cleaned
            cells = np.ix_(folds == fold, stage.classes)
            cosines[cells] = encode(texts, stage.adapter) @ stage.targets.T
        return DetectorOutput(cosines, -cosines.max(axis=1))

    known = scored_by(adapter_folds(problem)[sample]).against(rows.label_sets)
    return LeftOutScores(known, scored_by(problem.class_folds[rows.labels]).oos, rows.origins)
