"""Scores texts as a model reads new ones, so that its figures describe all of it.

A trial's scores are its classifier's alone. Here a validation text is also corrected, cut into
parts and put to the rules, by a reader that has not learnt it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.origins import Origin, Use, may
from oos_trainers.core.rows import (
    Example,
    Inputs,
    class_sets,
    labels_of,
    origins_of,
    texts_of,
)
from oos_trainers.core.text import twin_digests
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.cache import RememberingEmbedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.scores import LabelledScores, Scores
from oos_trainers.model.ensemble import Ensemble
from oos_trainers.model.fitted import classify
from oos_trainers.reading.message import scores_of
from oos_trainers.reading.reader import Classify, Reader
from oos_trainers.training.candidate import LeftOutFits, from_folds
from oos_trainers.training.problem import Problem

BLOCK_ROWS: Final = 400
"""It bounds the memory that the parts' similarities to the learnt rows take."""


@dataclass(frozen=True)
class LeftOutReading:
    problem: Problem
    reader: Reader
    embedders: Sequence[Embedder]

    def scores(self, fits: LeftOutFits) -> LeftOutScores:
        problem, rows = self.problem, self.problem.as_labelled(self.problem.validation)
        by_rows = [
            self.read(at, problem.without_rows(fold), partial(fits.without_rows, fold)).against(
                rows.label_sets[at]
            )
            for fold, at in problem.rows_by_fold.items()
        ]
        by_classes = [
            self.read(
                at, problem.without_classes(fold), partial(fits.without_classes, fold)
            ).ranking_score
            for fold, at in problem.rows_by_class_fold.items()
        ]
        return replace(
            from_folds(problem, by_rows, by_classes), keys=twin_digests(rows.inputs.texts)
        )

    def read(self, rows: Ints, learnt: Problem, classify: Classify) -> Scores:
        """Read some validation rows, with the reader of a problem that lacks them."""
        reader = self.reader.untaught().taught(learnt.as_labelled(learnt.all_rows))

        def scored(block: Ints, inputs: Inputs, at: Ints) -> DetectorOutput:
            return classify(inputs, block[at]).of_users_classes(self.problem.users_classes)

        texts = self.problem.validation.inputs.texts
        blocks = (
            reader.read([texts[at] for at in block], self._remembering, partial(scored, block))
            for block in np.array_split(rows, 1 + len(rows) // BLOCK_ROWS)
        )
        return scores_of([message.main for messages in blocks for message in messages])

    @cached_property
    def _remembering(self) -> list[Embedder]:
        """Most texts are read as they were learnt, and the rows have those vectors."""
        inputs = self.problem.validation.inputs
        vectors = np.hsplit(inputs.vectors, np.cumsum(inputs.widths[:-1], dtype=int))
        pairs = zip(self.embedders, vectors, strict=True)
        return [RememberingEmbedder(each, inputs.cleaned, own) for each, own in pairs]


@dataclass(frozen=True)
class SampleReading:
    """Adds the scores of texts that a finished classifier has not learnt to its left-out ones."""

    reader: Reader
    ensemble: Ensemble
    classes: Sequence[str]
    embedders: Sequence[Embedder]

    def with_calibration_rows(
        self, scores: LeftOutScores, rows: Sequence[Example]
    ) -> LeftOutScores:
        """They replace any earlier ones."""
        is_kept = ~may(Use.CALIBRATE, scores.origins)
        parts, texts = [scores.rows[is_kept]], texts_of(rows)
        if rows:
            parts.append(self._read(texts).against(class_sets(labels_of(rows), self.classes)))
        return replace(
            scores,
            rows=LabelledScores.concatenate(parts),
            origins=np.append(scores.origins[is_kept], origins_of(rows)),
            keys=np.append(scores.keys[is_kept], twin_digests(texts)),
        )

    def with_traffic(self, scores: LeftOutScores, messages: Sequence[str]) -> LeftOutScores:
        """A taught text, or a reviewed one that came once, gets its left-out score.

        Any other learnt text will come again, and will then get its label.
        """
        if not messages:
            return replace(scores, traffic=None)
        keys, places = twin_digests(messages), np.arange(len(messages))
        for row in np.flatnonzero(may(Use.TRAIN | Use.CARRY_OVER, scores.origins)):
            if (
                np.sum(is_same := keys == scores.keys[row]) == 1
                or scores.origins[row] == Origin.TAUGHT
            ):
                places[is_same] = len(messages) + row
        return replace(
            scores, traffic=Scores.concatenate([self._read(messages), scores.rows])[places]
        )

    def _read(self, texts: Sequence[str]) -> Scores:
        messages = self.reader.read(
            texts, self.embedders, partial(classify, self.ensemble, self.classes)
        )
        return scores_of([message.main for message in messages])
