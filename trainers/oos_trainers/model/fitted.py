"""Everything that a model has learnt: the whole model except its embedders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.origins import Origin, Use, may
from oos_trainers.core.rows import Inputs
from oos_trainers.core.text import digests, twin_digests
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.embedder import Embedder
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import OF_THE_MIX, LabelledScores, Metrics
from oos_trainers.model.decision import Decision
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.stored_rows import StoredRows
from oos_trainers.reading.message import Message
from oos_trainers.reading.reader import Reader


@dataclass(frozen=True)
class FittedClassifier(Component, kind="fitted"):
    classes: tuple[str, ...]
    reader: Reader
    ensemble: Ensemble
    decision: Decision
    left_out: LeftOutScores
    """What the decision was fitted on."""
    trained_on: Ints
    """The keys of the learnt rows that have no left-out score."""
    stored_rows: StoredRows | None = None
    optimism: float = 0.0
    """By about how much picking it flattered its error on the validation rows."""

    @property
    def threshold(self) -> float:
        return self.decision.threshold

    @property
    def validation(self) -> LabelledScores:
        return self.left_out.validation

    @property
    def protected(self) -> dict[str, float]:
        """The least confidence with which each protected class answers."""
        if (least := self.decision.least_confidences) is None:
            return {}
        return {self.classes[at]: float(least[at]) for at in np.flatnonzero(least)}

    def validation_metrics(self) -> Metrics:
        """Unseen classes may stand in for out-of-scope rows, but not in what depends on the mix."""
        metrics = self.decision.metrics(self.decision(self.validation))
        if not self.left_out.lacks_oos_rows:
            return metrics
        stand_ins = replace(self.left_out, rows=self.decision(self.left_out.rows)).measured
        estimated = metrics_with_intervals(stand_ins, self.threshold)
        of_mix = metrics.model_dump(include=OF_THE_MIX)
        intervals = estimated.intervals | {
            name: interval for name, interval in metrics.intervals.items() if name in OF_THE_MIX
        }
        return estimated.model_copy(update=of_mix | {"intervals": intervals})

    def read(self, texts: Sequence[str], embedders: Sequence[Embedder]) -> list[Message]:
        """Find and score the requests of each text. No threshold is applied yet."""
        return self.reader.read(texts, embedders, partial(classify, self.ensemble, self.classes))

    def keys(self, texts: Sequence[str]) -> Ints:
        """The twin digest of each text. A model that lost its texts may know the plain digest."""
        plain, known = digests(texts), np.append(self.trained_on, self.left_out.keys)
        return np.where(np.isin(plain, known), plain, twin_digests(texts))

    def has_learnt(self, texts: Sequence[str]) -> Mask:
        """Which texts are learnt texts, or their twins."""
        scored = self.left_out.keys[may(Use.TRAIN, self.left_out.origins)]
        return np.isin(self.keys(texts), np.append(self.trained_on, scored))

    def has_label_for(self, texts: Sequence[str]) -> Mask:
        """The same, without those that only a teacher labelled."""
        taught = self.left_out.keys[self.left_out.origins == Origin.TAUGHT]
        return self.has_learnt(texts) & ~np.isin(self.keys(texts), taught)

    def without_texts(self) -> Self:
        reader, speller = self.reader, self.reader.speller
        if self.stored_rows and speller:
            words = speller.vocabulary.without_rare_words(self.stored_rows.rows().inputs.cleaned)
            reader = replace(reader, speller=replace(speller, vocabulary=words))
        return replace(self, stored_rows=None, reader=reader)


def classify(ensemble: Ensemble, classes: Sequence[str], inputs: Inputs, _: Ints) -> DetectorOutput:
    return ensemble(inputs).of_users_classes(classes)
