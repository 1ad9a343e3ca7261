"""The objective that a search minimises, and the operating point that it implies."""

from enum import StrEnum
from typing import Final

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.metrics.curve import ErrorCurve

TOLERATED_FRR: Final = 0.1
"""FAR alone is least when everything is rejected, so the `far` objective fixes FRR here."""

ISER_WEIGHT: Final = 0.3
"""A half-trained network can detect well and label badly. This weight keeps it from winning."""


class Objective(StrEnum):
    """`eer`: the equal error rate. `far`: FAR when a tenth of the in-scope rows is rejected."""

    EER = "eer"
    FAR = "far"

    def error(self, curve: ErrorCurve) -> Floats:
        """The error that is reported to users: EER, or FAR at the tolerated FRR."""
        return curve.eer() if self is Objective.EER else curve.far_at(TOLERATED_FRR)

    def loss(self, curve: ErrorCurve, iser: Floats | float) -> Floats:
        """The loss that ranks trials: an area under the curve, plus a penalty for ISER.

        The area around the operating point is far less noisy than `error`, which is one point.
        """
        up_to_frr = 1.0 if self is Objective.EER else 2 * TOLERATED_FRR
        return curve.mean_far(up_to_frr) + ISER_WEIGHT * iser

    def point(self, curve: ErrorCurve) -> Ints:
        """The index of the point on the curve at which a model operates."""
        return curve.point_at_eer() if self is Objective.EER else curve.point_at(TOLERATED_FRR)
