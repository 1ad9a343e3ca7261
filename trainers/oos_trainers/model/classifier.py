"""A classifier: a head followed by a detector."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.detectors.base import Detector, DetectorOutput
from oos_trainers.heads.base import Activations, Head
from oos_trainers.metrics.scores import LabelledScores


@dataclass(frozen=True)
class Classifier(Component, kind="classifier"):
    """What a method trains. `codes` is the class encoding that the head was trained toward."""

    codes: Floats
    head: Head
    detector: Detector

    @property
    def tags(self) -> dict[str, str]:
        """Tags that describe the classifier. Every method has the same keys."""
        size = str(self.codes.shape[1])
        return {"dimensions": size, "head": self.head.kind, "detector": self.detector.kind}

    def __call__(self, inputs: Inputs) -> DetectorOutput:
        return DetectorOutput.concatenate(list(map(self.detector, self._blocks(inputs))))

    def activations(self, inputs: Inputs) -> Activations:
        return Activations.concatenate(list(self._blocks(inputs)))

    def score(self, rows: Rows) -> LabelledScores:
        return self(rows.inputs).against(rows.label_sets)

    def _blocks(self, inputs: Inputs) -> Iterator[Activations]:
        return map(self.head, inputs.blocks(self.head.block_rows))
