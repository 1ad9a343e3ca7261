"""The steps from a text to its scored requests, in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median
from typing import Final, Self, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Component
from oos_trainers.core.origins import Use, may
from oos_trainers.core.rows import Example, Inputs, Rows, texts_of
from oos_trainers.core.text import clean
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed, embed_examples
from oos_trainers.metrics.scores import Reason
from oos_trainers.reading.filler import Filler, drop_filler, is_short, restore_pasted
from oos_trainers.reading.learnt_texts import LearntTexts
from oos_trainers.reading.markup import strip_markup
from oos_trainers.reading.message import Message, Reading, Score
from oos_trainers.reading.pasted import set_aside_pasted
from oos_trainers.reading.refusals import drop_declined
from oos_trainers.reading.requests import (
    choose_main,
    pool_classes,
    score_clauses,
    score_sentences,
    weigh_closings,
)
from oos_trainers.reading.sentences import cut_sentences
from oos_trainers.reading.signs import Habits, mark_doubts, note_negations
from oos_trainers.reading.spelling import Speller
from oos_trainers.reading.vocabulary import Vocabulary

DOCUMENT_CHARACTERS: Final = 500

Classify: TypeAlias = Callable[[Inputs, Ints], DetectorOutput]
"""Scores parts of messages. It is also told the position of the message that each comes from."""


@dataclass(frozen=True)
class Reader(Component, kind="reader"):
    """What the steps have learnt. A step whose part is missing is passed over."""

    speller: Speller | None = None
    """Without one, a text is embedded as it was typed, as in the papers."""
    filler: Filler | None = None
    """Without one, a text is read whole, as suits documents."""
    learnt: LearntTexts = field(default_factory=LearntTexts.empty)
    habits: Habits = field(default_factory=Habits)
    spread: float = 1.0
    """The standard deviation of in-scope texts' scores."""
    has_several_labels: bool = False
    """Whether any learnt row has."""

    @classmethod
    def fit(cls, examples: Sequence[Example], embedder: Embedder) -> Self:
        speller = Speller.of(embedder.whole_words())
        if median(len(row.text) for row in examples) > DOCUMENT_CHARACTERS:
            return cls(speller)
        return cls(speller, Filler.fit(examples, embedder, speller))

    def read(
        self, texts: Sequence[str], embedders: Sequence[Embedder], classify: Classify
    ) -> list[Message]:
        messages = self._own_words(texts, embedders[0])
        score = partial(self._score, embedders, classify)
        note_negations(messages)
        if self.filler:
            drop_declined(messages, score)
        self._score_whole(messages, score)
        if self.filler:
            undecided = [each for each in messages if not (each.main.is_learnt or each.is_declined)]
            weigh_closings(undecided, score)
            score_sentences(undecided, score)
            score_clauses(undecided, score, self.filler)
            choose_main(undecided, self.filler, self.spread)
            if self.has_several_labels:
                pool_classes(undecided, score)
        mark_doubts(messages, self.habits, self.speller, self.has_several_labels)
        return messages

    def _own_words(self, texts: Sequence[str], embedder: Embedder) -> list[Message]:
        """The steps that need no classifier. The rows to learn go through them too."""
        messages = [Message(position, text, text, [text]) for position, text in enumerate(texts)]
        if self.speller:
            strip_markup(messages)
        if self.speller and self.filler:
            set_aside_pasted(messages)
            cut_sentences(messages, self.speller)
            restore_pasted(messages, self.filler, embedder, self.speller)
            drop_filler(messages, self.filler, embedder)
        return messages

    def _score_whole(self, messages: Sequence[Message], score: Score) -> None:
        for message, whole in zip(messages, score([(m, m.body) for m in messages]), strict=True):
            if message.is_declined:
                whole = replace(whole, reason=Reason.DECLINED)
            if message.typed != whole.cleaned:
                whole = self.learnt.recalled(whole, clean(message.typed))
            message.main = whole

    def _score(
        self,
        embedders: Sequence[Embedder],
        classify: Classify,
        parts: Sequence[tuple[Message, str]],
    ) -> list[Reading]:
        """Correct, embed and classify some texts. One that was learnt gets its label."""
        if not parts:
            return []
        inputs = embed([text for _, text in parts], embedders, self.speller)
        scores = classify(inputs, np.array([message.position for message, _ in parts]))
        columns = inputs.texts, inputs.cleaned, inputs.vectors, scores.classes, scores.oos.tolist()
        readings = map(Reading, *columns, map(self._reason, inputs.texts))
        return [self.learnt.recalled(each, each.cleaned) for each in readings]

    def _reason(self, text: str) -> Reason:
        """An unreadable text may land in a class by chance. "HTTPS SSL" has a known word."""
        if self.learnt.is_unreadable(text) and not (
            self.speller and self.speller.knows_a_word(text)
        ):
            return Reason.UNREADABLE
        return Reason.SCORE

    def rows_to_learn(
        self, examples: Sequence[Example], classes: Sequence[str], embedders: Sequence[Embedder]
    ) -> Rows:
        """A row is learnt as it will be read. It keeps its whole text, which identifies it."""
        texts, reader = texts_of(examples), self
        short = [text for text in texts if len(text) <= DOCUMENT_CHARACTERS]
        if (
            self.speller and short != texts
        ):  # Their words show which sentences of a long row matter.
            reader = replace(self, speller=self.speller.extended(list(map(clean, short))))
        messages = zip(examples, reader._own_words(texts, embedders[0]), strict=True)
        bodies = [replace(row, text=_text_to_learn(message, row)) for row, message in messages]
        rows = embed_examples(bodies, classes, embedders, clean if self.speller else None)
        return replace(rows, inputs=replace(rows.inputs, texts=texts))

    def taught(self, rows: Rows) -> Self:
        """The reader that also knows these rows' words and texts."""
        speller = self.speller and self.speller.extended(rows.inputs.cleaned)
        return replace(
            self,
            speller=speller,
            learnt=self.learnt.extended(rows[may(Use.RECALL, rows.origins)]),
            habits=Habits.of(rows),
            has_several_labels=rows.has_several_labels,
        )

    def untaught(self) -> Self:
        speller = self.speller and replace(self.speller, vocabulary=Vocabulary.empty())
        return replace(self, speller=speller, learnt=LearntTexts.empty())


def _text_to_learn(message: Message, row: Example) -> str:
    """Where the steps left little or nothing of a row, its label is about more than that rest."""
    if not message.has_request or (message.pasted and is_short(message)):
        return message.text
    if row.classes[1:]:  # One of them may be for a greeting.
        return message.with_filler or message.body
    return message.with_closing or message.body
