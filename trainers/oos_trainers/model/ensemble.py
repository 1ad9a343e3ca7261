"""The classifiers of some trials, whose scores a model averages. Any method's may be among them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Inputs, Rows
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.heads.blended_ridge import BlendedRidge
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier


@dataclass(frozen=True)
class Recipe(Component, kind="recipe"):
    """How to fit a trial's classifier again, on other rows or other classes."""

    method: str
    params: dict[str, Any]
    seed: int
    step: int
    kept: tuple[Component, ...] = ()
    """The detectors or adapters that the method keeps from the trial, and does not fit again."""


@dataclass(frozen=True)
class Scale(Component, kind="scale"):
    """Puts a member's scores on the scale that the members share, and weighs them."""

    centre: float = 0.0
    spread: float = 1.0
    class_spread: float = 1.0
    weight: float = 1.0

    def oos(self, scores: Floats) -> Floats:
        return (scores - self.centre) / self.spread


@dataclass(frozen=True)
class Ensemble(Component, kind="ensemble"):
    members: tuple[Classifier, ...]
    scales: tuple[Scale, ...]
    recipes: tuple[Recipe, ...]
    """One for each member, or none if the model was saved without its settings."""

    def __call__(self, inputs: Inputs) -> DetectorOutput:
        blocks = inputs.blocks(min(member.head.block_rows for member in self.members))
        return DetectorOutput.concatenate(
            [mean_output(self._outputs(block), self.scales) for block in blocks]
        )

    def score(self, rows: Rows) -> LabelledScores:
        return self(rows.inputs).against(rows.label_sets)

    def _outputs(self, inputs: Inputs) -> Iterator[DetectorOutput]:
        """Comparing a text with the learnt rows is most of the work, so it is done once."""
        similarities: dict[int, Floats] = {}
        for member in self.members:
            if isinstance(head := member.head, BlendedRidge):
                if id(head.views) not in similarities:
                    similarities[id(head.views)] = head.views.similarities(inputs)
                yield member.detector(head.from_similarities(similarities[id(head.views)]))
            else:
                yield member.detector(head(inputs))


def mean_output(outputs: Iterable[DetectorOutput], scales: Sequence[Scale]) -> DetectorOutput:
    pairs = list(zip(outputs, scales, strict=True))
    classes = [output.classes / scale.class_spread for output, scale in pairs]
    oos = [scale.oos(output.oos) for output, scale in pairs]
    return DetectorOutput(weighted_mean(classes, scales), weighted_mean(oos, scales))


def weighted_mean(scores: Sequence[Floats], scales: Sequence[Scale]) -> Floats:
    weighted = [scale.weight * each for each, scale in zip(scores, scales, strict=True)]
    return np.asarray(np.sum(weighted, axis=0) / sum(scale.weight for scale in scales))
