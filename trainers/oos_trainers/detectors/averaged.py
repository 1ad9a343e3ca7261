"""The detector of an ensemble."""

from dataclasses import dataclass

import numpy as np

from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations


@dataclass(frozen=True)
class AveragedScores(Detector, kind="averaged-scores"):
    """The mean of its members' scores. Each member reads an equal share of the head's columns."""

    members: tuple[Detector, ...]

    def __call__(self, activations: Activations) -> DetectorOutput:
        hidden, outputs = (
            np.hsplit(layer, len(self.members))
            for layer in (activations.hidden, activations.outputs)
        )
        scores = [
            member(Activations(*columns))
            for member, *columns in zip(self.members, hidden, outputs, strict=True)
        ]
        return DetectorOutput(
            classes=np.mean([each.classes for each in scores], axis=0),
            oos=np.mean([each.oos for each in scores], axis=0),
        )
