"""Finds the requests in messages.

strip the filler -> score what is left -> score its sentences -> score a mixed sentence's clauses
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, groupby
from statistics import median
from typing import Final, Self, TypeAlias

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.component import Component
from oos_trainers.core.rows import Example, Rows, class_indices, labels_of, texts_of
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.features.negation import affirmed, has_refusal, without_refusals
from oos_trainers.features.sentences import clause_pairs
from oos_trainers.features.vocabulary import Vocabulary
from oos_trainers.model.filler import Filler
from oos_trainers.model.readings import Message, Part, Reading

DOCUMENT_CHARACTERS: Final = 500
PART_LEAD: Final = 0.7
"""Each part is one more chance of a false acceptance, so it must beat the whole by this much."""
MAX_DOUBT: Final = 1.5
"""The most that the rest of a message adds to the score of a part."""
PART_LEEWAY: Final = 1.5
"""A part that is less sure than the whole by more than this is context, and no second request."""
MIXED_SHARE: Final = 0.2
"""A sentence may hold two requests if its second class scores this share of the first."""

Scorer: TypeAlias = Callable[[Sequence[Part]], list[Reading]]


@dataclass(frozen=True)
class Reader(Component, kind="reader"):
    """Reads each text whole, as suits documents."""

    def sentences(
        self, texts: Sequence[str], embedder: Embedder, vocabulary: Vocabulary
    ) -> list[list[str]]:
        """What counts of each text."""
        return [[text] for text in texts]

    def read(self, messages: Sequence[Sequence[str]], score: Scorer) -> list[Message]:
        """It takes the result of `sentences`."""
        return list(map(Message, score(_bodies(messages))))

    def scaled(self, in_scope_scores: Floats) -> Self:
        """The reader for a classifier that gives such scores."""
        return self

    def rows_to_learn(
        self,
        examples: Sequence[Example],
        classes: Sequence[str],
        embedders: Sequence[Embedder],
        cleaner: Callable[[str], str],
    ) -> Rows:
        """A row is learnt as it will be read. It keeps its whole text, which identifies it."""
        texts = texts_of(examples)
        # The short rows' words show which sentences of a long row matter.
        short = [text for text in texts if len(text) <= DOCUMENT_CHARACTERS]
        vocabulary = Vocabulary.empty().extended(map(cleaner, short) if short != texts else ())
        bodies = map(" ".join, self.sentences(texts, embedders[0], vocabulary))
        inputs = replace(embed(list(bodies), embedders, cleaner), texts=texts)
        return Rows(inputs, class_indices(labels_of(examples), classes))


@dataclass(frozen=True)
class MessageReader(Reader, kind="message-reader"):
    filler: Filler
    spread: float = 1.0
    """The standard deviation of in-scope texts' scores. It is the unit of the margins above."""

    def sentences(
        self, texts: Sequence[str], embedder: Embedder, vocabulary: Vocabulary
    ) -> list[list[str]]:
        return self.filler.strip(texts, embedder, vocabulary.familiarity)

    def read(self, messages: Sequence[Sequence[str]], score: Scorer) -> list[Message]:
        score = partial(_unless_declined, score)
        bodies = score(_bodies(messages))
        new = [n for n, body in enumerate(bodies) if not body.is_learnt]
        sentences = score([Part(n, text) for n in new if messages[n][1:] for text in messages[n]])
        whole = [bodies[n] for n in new if not messages[n][1:]]
        parts: list[list[Reading]] = [[] for _ in bodies]
        for part in (*sentences, *self._clauses(whole + sentences, score)):
            parts[part.part.message].append(part)
        return list(map(self._message, bodies, parts))

    def scaled(self, in_scope_scores: Floats) -> Self:
        return replace(self, spread=float(in_scope_scores.std()))

    def _clauses(self, sentences: Sequence[Reading], score: Scorer) -> Iterator[Reading]:
        """Cut each sentence that mixes two classes where that gives the surest requests."""
        cuts = [
            (sentence, [Part(sentence.part.message, clause) for clause in pair])
            for sentence in sentences
            for pair in clause_pairs(sentence.part.text)
            if not sentence.is_learnt and _is_mixed(sentence.classes)
        ]
        scored = iter(score([clause for _, pair in cuts for clause in pair]))
        for _, of_sentence in groupby(cuts, key=lambda cut: cut[0]):
            options = [self._as_requests(next(scored), next(scored)) for _ in of_sentence]
            yield from min(filter(None, options), key=lambda each: each[0].score, default=[])

    def _as_requests(self, *pair: Reading) -> list[Reading]:
        """Two clauses count only together, so both get the worse one's score."""
        is_filler = self.filler.are_filler(np.array([each.vector for each in pair]))
        if is_filler.any():
            return list(compress(pair, ~is_filler))
        if pair[0].best_class == pair[1].best_class:
            return []
        worse = max(pair, key=lambda each: each.score)
        return [replace(each, oos=worse.oos, is_ruled_out=worse.is_ruled_out) for each in pair]

    def _message(self, body: Reading, parts: list[Reading]) -> Message:
        if not parts:
            return Message(body)
        main = self._main(body, parts)
        # The rest of the message is the context of a part, and has a say in its class.
        if not (main is body or main.is_learnt or body.is_ruled_out):
            main = replace(main, classes=(main.classes + body.classes) / 2)
        sure = [part for part in parts if part.score <= body.score + PART_LEEWAY * self.spread]
        return Message(main, sorted(sure, key=lambda each: body.part.text.find(each.part.text)))

    def _main(self, body: Reading, parts: Sequence[Reading]) -> Reading:
        """The surest part speaks for a message whose rest is about other things.

        Where the rest is in the model's domain, the part may be the harmless opening of a request
        that is out of scope. Its score then moves toward that of the surest other part.
        """
        best = min(parts, key=lambda part: part.score)
        own = best.part.text
        in_domain = compress(parts, self.filler.are_in_domain(np.array([p.vector for p in parts])))
        if rest := [p.oos for p in in_domain if not (own in p.part.text or p.part.text in own)]:
            doubt = np.clip(min(rest) - best.oos, 0, MAX_DOUBT * self.spread)
            return min(body, replace(best, oos=best.oos + doubt), key=lambda each: each.score)
        return best if best.score + PART_LEAD * self.spread < body.score else body


def reader_for(examples: Sequence[Example], embedder: Embedder) -> Reader:
    """Where the rows are documents, a sentence says too little of its class."""
    if median(len(row.text) for row in examples) > DOCUMENT_CHARACTERS:
        return Reader()
    return MessageReader(Filler.fit(examples, embedder))


def _bodies(messages: Sequence[Sequence[str]]) -> list[Part]:
    return [Part(n, " ".join(sentences)) for n, sentences in enumerate(messages)]


def _is_mixed(class_scores: Floats) -> bool:
    """Scores count from the median class's. With three classes or fewer, that says nothing."""
    ordered = np.sort(class_scores)
    if len(ordered) <= 3:
        return True
    second, first = ordered[-2:] - ordered[(len(ordered) - 1) // 2]
    return bool(second >= MIXED_SHARE * first)


def _unless_declined(score: Scorer, parts: Sequence[Part]) -> list[Reading]:
    """Score the parts. One that declines its best class is read without the clauses that decline.

    A refusal declines the class if the text fits that class better without it. "Don't cancel it"
    does. "I don't want it any more" fits the same class because of its refusal, and stays.
    """
    readings = score(parts)
    if readings and len(readings[0].classes) == 1:  # A guard has no action to decline.
        return readings
    doubtful = [n for n, r in enumerate(readings) if not r.is_learnt and has_refusal(r.cleaned)]
    turned = score([parts[n]._replace(text=affirmed(readings[n].cleaned)) for n in doubtful])
    declined = [
        n
        for n, affirmation in zip(doubtful, turned, strict=True)
        if affirmation.best_class == readings[n].best_class and affirmation.oos < readings[n].oos
    ]
    rests = {n: text for n in declined if (text := without_refusals(readings[n].cleaned))}
    for n in declined:
        readings[n] = replace(readings[n], is_ruled_out=True)
    rescored = score([parts[n]._replace(text=text) for n, text in rests.items()])
    for n, rest in zip(rests, rescored, strict=True):
        readings[n] = replace(rest, part=parts[n])
    return readings
