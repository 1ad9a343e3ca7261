"""What a model knows of its rows' wording, and the rules by which that overrules its classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.rows import OOS, Inputs
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.cleaning import AsTyped, TextCleaner
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.model.learnt_texts import LearntTexts
from oos_trainers.model.opposites import Opposites
from oos_trainers.model.reader import Reader
from oos_trainers.model.readings import SCORE_STEP, Message, Part, Reading

Classify: TypeAlias = Callable[[Inputs, Ints], DetectorOutput]
"""Scores parts of messages. It is also told which message each comes from."""


@dataclass(frozen=True)
class Lexicon(Component, kind="lexicon"):
    cleaner: TextCleaner | AsTyped
    learnt_texts: LearntTexts
    opposites: Opposites
    reads_acronyms: bool = True
    """Whether a known word makes a text of consonants readable, as in "HTTPS SSL"."""
    is_guard: bool = False
    """Whether the rows have one class, and the classifier's classes are only its clusters."""

    def read(
        self,
        texts: Sequence[str],
        reader: Reader,
        embedders: Sequence[Embedder],
        classify: Classify,
    ) -> list[Message]:
        sentences = reader.sentences(texts, embedders[0], self.cleaner.vocabulary)
        return reader.read(sentences, partial(self._score, embedders, classify))

    def _score(
        self, embedders: Sequence[Embedder], classify: Classify, parts: Sequence[Part]
    ) -> list[Reading]:
        """Correct, embed and classify the parts, and then apply the rules.

        A text that was learnt under one label gets that label. An unreadable text is ruled out,
        because its embedding may land in a class by chance.
        """
        if not parts:
            return []
        inputs = embed([part.text for part in parts], embedders, self.cleaner)
        scores = classify(inputs, np.array([part.message for part in parts]))
        scores = scores.merged() if self.is_guard else scores
        unreadable = self.learnt_texts.are_unreadable(inputs.texts)
        learnt = dict(zip(*(each.tolist() for each in self.learnt_texts.find(inputs)), strict=True))
        readings = []
        for row, (part, cleaned) in enumerate(zip(parts, inputs.cleaned, strict=True)):
            classes = scores.classes[row]
            label = learnt[row] if row in learnt else self.opposites.best_class(cleaned, classes)
            if label not in (OOS, classes.argmax()):
                classes[label] = classes.max() + SCORE_STEP
            is_noise = bool(unreadable[row]) and not (
                self.reads_acronyms and self.cleaner.knows_a_word(cleaned)
            )
            readings.append(
                Reading(
                    part,
                    cleaned,
                    inputs.vectors[row],
                    classes,
                    float(scores.oos[row]),
                    is_learnt=row in learnt,
                    is_ruled_out=label == OOS if row in learnt else is_noise,
                )
            )
        return readings
