"""The outputs of a linear head on labelled rows, from which any encoding can be judged.

A kernel-ridge head is linear in its targets. If `mix` holds its outputs for one-hot targets, its
outputs for any other codes are `mix @ codes`, with no new fit.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.fused import clear_outputs
from oos_trainers.heads.base import Head
from oos_trainers.training.blended_ridge import RidgeFit
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class LinearOutputs:
    mix: Floats
    labels: Ints
    is_absent: Mask
    """For each row, the classes that were left out of the fit that gave its outputs."""
    adds_codes: bool = False
    """Whether rows have several classes, and so are scored as `FusedScores` then does."""

    @classmethod
    def of_head(cls, head: Head, rows: Rows) -> Self:
        mix = head(rows.inputs).outputs
        return cls(mix, rows.labels, np.zeros(mix.shape, bool))

    @classmethod
    def left_out(cls, fit: RidgeFit, problem: Problem) -> Self:
        """The validation rows of `fusion`, and then its rows of unseen classes as out of scope.

        A row with several classes is judged by the one with the largest output.
        """
        sets, folds = problem.validation.label_sets, problem.unseen_folds
        mix = np.concatenate([fit.validation.outputs, fit.unseen.outputs])[:, :-1]
        own = np.where(sets == OOS, -np.inf, np.take_along_axis(mix[: len(sets)], sets, axis=1))
        labels = sets[np.arange(len(sets)), own.argmax(axis=1)]
        adds_codes = problem.has_several_labels
        return cls(
            clear_outputs(mix) if adds_codes else mix,
            np.append(labels, np.full(len(folds), OOS)),
            np.equal.outer(np.append(np.full(len(labels), -1), folds), problem.class_folds),
            adds_codes,
        )

    def __getitem__(self, which: Ints | Mask) -> Self:
        return type(self)(
            self.mix[which], self.labels[which], self.is_absent[which], self.adds_codes
        )

    @property
    def is_oos(self) -> Mask:
        return np.equal(self.labels, OOS)

    def sample(self, of_a_kind: int, rng: np.random.Generator) -> Self:
        """At most this many in-scope rows, and as many out-of-scope ones."""
        kinds = (np.flatnonzero(self.is_oos), np.flatnonzero(~self.is_oos))
        return self[np.concatenate([rng.permutation(kind)[:of_a_kind] for kind in kinds])]

    def nearest_codes(self, codes: Floats) -> tuple[Floats, Ints]:
        """For each row, the squared distance to the nearest code, and that code's class.

        `codes` is (..., classes, N). With `adds_codes`, it is minus the output's squared length.
        """
        (n_classes, size), transposed = codes.shape[-2:], np.swapaxes(codes, -1, -2)
        # The two orders give the same product, at different costs.
        to_codes = (
            self.mix @ (codes @ transposed)
            if n_classes < 2 * size
            else self.mix @ codes @ transposed
        )
        own_lengths = np.einsum("...ij,ij->...i", to_codes, self.mix)
        if self.adds_codes:
            return -own_lengths, np.broadcast_to(self.mix.argmax(axis=1), own_lengths.shape)
        to_codes *= -2
        to_codes += np.sum(codes**2, axis=-1)[..., None, :]
        to_codes += self._barrier
        classes = to_codes.argmin(axis=-1)
        return np.take_along_axis(to_codes, classes[..., None], -1)[..., 0] + own_lengths, classes

    @cached_property
    def _barrier(self) -> Floats:
        return np.where(self.is_absent, np.inf, 0).astype(np.float32)
