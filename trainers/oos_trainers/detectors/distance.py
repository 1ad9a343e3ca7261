"""The distance rule."""

from dataclasses import dataclass

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import distances
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class DistanceRule(Detector, kind="distance-rule"):
    """The score is the distance to the nearest code, min over classes i of |z - r_i|.

    Pinhanez and Cavalin, equations 7 to 9.
    """

    codes: Floats

    def __call__(self, activations: Activations) -> DetectorOutput:
        to_codes = distances(activations.outputs, self.codes)
        return DetectorOutput(classes=1 / (1 + to_codes), oos=to_codes.min(axis=1))
