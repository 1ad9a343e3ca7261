"""The left-out fits of `fusion`, in the closed form that `blended_ridge.py` derives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oos_trainers.core.arrays import Ints, Mask
from oos_trainers.core.label_sets import to_mask
from oos_trainers.core.rows import Inputs
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.detectors.fused import FusedScores
from oos_trainers.detectors.openmax import OpenMax
from oos_trainers.features.views import blend
from oos_trainers.heads.base import Activations
from oos_trainers.heads.blended_ridge import kernel, nearest
from oos_trainers.training.blended_ridge import RidgeFit
from oos_trainers.training.candidate import LeftOutFits
from oos_trainers.training.learnt_rows import learnt_rows_of


@dataclass(frozen=True)
class RidgeLeftOut(LeftOutFits):
    """The head leaves out one row at a time, with its twins, and not the row's whole fold."""

    fit: RidgeFit
    detectors: Sequence[FusedScores | OpenMax]
    """Fold n is scored by detector n, counting round, which must not have learnt from it."""

    def without_rows(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        found = self.fit.validation[rows]
        if (is_new := self._differ(inputs, rows)).any():
            new = self._without_twins(inputs[is_new], rows[is_new])
            found.hidden[is_new], found.outputs[is_new] = new.hidden, new.outputs
        return self._detector(fold)(found)

    def without_classes(self, fold: int, inputs: Inputs, rows: Ints) -> DetectorOutput:
        found = self.fit.unseen[np.cumsum(self.problem.can_be_unseen)[rows] - 1]
        if (is_new := self._differ(inputs, rows)).any():
            learnt, head = learnt_rows_of(self.problem), self.fit.head
            similarity = blend(learnt.similarities_to(inputs[is_new]), head.shares)
            is_absent = head.is_oos | self.problem.has_class_in(fold, learnt.rows)
            found.hidden[is_new] = nearest(similarity, is_absent)
            found.outputs[is_new] = kernel(similarity, head.gamma) @ self.fit.weights_without[fold]
        known = np.flatnonzero(self.problem.class_folds != fold)
        found = replace(found, outputs=found.outputs[:, [*known, -1]])
        return self._detector(fold).with_known_classes(known)(found)

    def _differ(self, inputs: Inputs, rows: Ints) -> Mask:
        """Which inputs are not their row as it was learnt. The fit has scored all the others."""
        learnt = self.problem.validation.inputs.cleaned
        return np.array([text != learnt[at] for text, at in zip(inputs.cleaned, rows, strict=True)])

    def _without_twins(self, inputs: Inputs, rows: Ints) -> Activations:
        learnt, head = learnt_rows_of(self.problem), self.fit.head
        similarity = blend(learnt.similarities_to(inputs), head.shares)
        values = kernel(similarity, head.gamma)
        outputs = values @ head.weights
        is_twin = np.equal.outer(learnt.validation_twins[rows], learnt.twins)
        for expert, (places, inverse) in zip(learnt.experts, self.fit.inverse_rows, strict=True):
            texts, twins = np.nonzero(is_twin[:, places])
            influence = np.einsum("ij,ij->i", values[np.ix_(texts, expert.rows)], inverse[twins])
            targets = to_mask(learnt.rows.label_sets[places[twins]], expert.labels)
            effect = targets - self.fit.learnt_outputs[np.ix_(places[twins], expert.labels)]
            np.subtract.at(outputs, np.ix_(texts, expert.labels), influence[:, None] * effect)
        return Activations(nearest(similarity, head.is_oos | is_twin), outputs)

    def _detector(self, fold: int) -> FusedScores | OpenMax:
        return self.detectors[fold % len(self.detectors)]
