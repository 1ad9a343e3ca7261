"""The left-out fits of `fusion`, in the closed form that `blended_ridge.py` derives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.rows import Inputs
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.detectors.openmax import OpenMax
from oos_trainers.features.views import blend
from oos_trainers.heads.base import Activations
from oos_trainers.heads.blended_ridge import kernel, nearest
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.training.blended_ridge import RidgeFit, factor_of_inverse
from oos_trainers.training.candidate import LeftOutFits, from_folds
from oos_trainers.training.learnt_rows import learnt_rows_of


@dataclass(frozen=True)
class RidgeLeftOut(LeftOutFits):
    """The head leaves out one row at a time, with its twins, and not the row's whole fold."""

    fit: RidgeFit
    detectors: Sequence[FusedScores | OpenMax]
    """Fold n is scored by detector n, counting round, which must not have learnt from it."""

    def scores(self) -> LeftOutScores:
        """The head's fit has these activations already."""
        problem, fit = self.problem, self.fit
        by_rows = [
            self._detector(fold)(fit.validation[at]).against(problem.validation.labels[at])
            for fold, at in problem.rows_by_fold.items()
        ]
        by_classes = [
            self._on_known_classes(fold, fit.unseen[problem.unseen_folds == fold]).oos
            for fold in problem.rows_by_class_fold
        ]
        return from_folds(problem, by_rows, by_classes)

    def without_rows(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        learnt, head = learnt_rows_of(self.problem), self.fit.head
        similarity = blend(learnt.similarities_to(inputs), head.shares)
        values = kernel(similarity, head.gamma)
        outputs = values @ head.weights
        is_twin = np.equal.outer(learnt.validation_twins[rows], learnt.twins)
        for expert, (places, inverse) in zip(learnt.experts, self._inverse_rows, strict=True):
            texts, twins = np.nonzero(is_twin[:, places])
            influence = np.einsum("ij,ij->i", values[np.ix_(texts, expert.rows)], inverse[twins])
            targets = np.equal.outer(learnt.rows.labels[places[twins]], expert.labels)
            effect = targets - self.fit.learnt_outputs[np.ix_(places[twins], expert.labels)]
            np.subtract.at(outputs, np.ix_(texts, expert.labels), influence[:, None] * effect)
        hidden = nearest(similarity, head.is_oos | is_twin)
        return self._detector(fold)(Activations(hidden, outputs))

    def without_classes(self, fold: int, inputs: Inputs) -> DetectorOutput:
        learnt, head = learnt_rows_of(self.problem), self.fit.head
        similarity = blend(learnt.similarities_to(inputs), head.shares)
        outputs = kernel(similarity, head.gamma) @ self.fit.weights_without[fold]
        is_absent = head.is_oos | (self.problem.class_folds[learnt.rows.labels] == fold)
        return self._on_known_classes(fold, Activations(nearest(similarity, is_absent), outputs))

    def _detector(self, fold: int) -> FusedScores | OpenMax:
        return self.detectors[fold % len(self.detectors)]

    def _on_known_classes(self, fold: int, activations: Activations) -> DetectorOutput:
        known = np.flatnonzero(self.problem.class_folds != fold)
        activations = replace(activations, outputs=activations.outputs[:, [*known, -1]])
        return self._detector(fold).with_known_classes(known)(activations)

    @cached_property
    def _inverse_rows(self) -> list[tuple[Ints, Floats]]:
        """For each expert, the learnt rows that may be left out, and their rows of M^-1."""
        learnt, head = learnt_rows_of(self.problem), self.fit.head
        between = learnt.similarity(head.shares)
        found: list[tuple[Ints, Floats]] = []
        for expert in learnt.experts:
            system = kernel(between(expert.rows, expert.rows), head.gamma)
            factor = factor_of_inverse(system, self.fit.ridges[expert.rows])
            is_scored = np.isin(learnt.twins[expert.rows], learnt.validation_twins)
            found.append((expert.rows[is_scored], factor[is_scored] @ factor.T))
        return found
