"""The max rule."""

from dataclasses import dataclass

from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class MaxRule(Detector, kind="max-rule"):
    """The score is 1 - max z, for outputs z. Pinhanez and Cavalin, equation 4."""

    def __call__(self, activations: Activations) -> DetectorOutput:
        return DetectorOutput(classes=activations.outputs, oos=1 - activations.outputs.max(axis=1))
