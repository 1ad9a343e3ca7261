"""The two rules that read a head's outputs as one score for each class."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class MaxRule(Detector, kind="max-rule"):
    """The score is 1 - max z, for outputs z. Pinhanez and Cavalin, equation 4."""

    def __call__(self, activations: Activations) -> DetectorOutput:
        return DetectorOutput(classes=activations.outputs, oos=1 - activations.outputs.max(axis=1))


@dataclass(frozen=True)
class SoftmaxRule(Detector, kind="softmax-rule"):
    """The score is 1 - max softmax(z), for outputs z. Pinhanez and Cavalin, equation 6."""

    def __call__(self, activations: Activations) -> DetectorOutput:
        # Single precision rounds confident rows to the same probability of 1.
        probabilities = softmax(activations.outputs.astype(np.float64), axis=1)
        return DetectorOutput(classes=probabilities, oos=1 - probabilities.max(axis=1))
