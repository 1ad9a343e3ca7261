"""Tells a message's requests from the greetings, thanks and signatures around them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import compress, islice
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.files import user_cache
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Example, Rows, texts_of
from oos_trainers.core.text import clean, digests, words
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.reading.message import Message
from oos_trainers.reading.sentences import cut_sentences, sentences
from oos_trainers.reading.spelling import Speller

OPENING, CLOSING, SIGNATURE, DOMAIN, OTHER = range(5)
"""The kinds of sentence. All but the last have an output."""
KINDS: Final = {"opening": OPENING, "closing": CLOSING, "signature": SIGNATURE, "request": OTHER}
MIN_FILLER: Final = 0.45
"""A sentence is filler from this sum of the first three outputs."""
MIN_GREETING: Final = 0.55
MIN_IN_DOMAIN: Final = 0.4
SIGNATURE_WEIGHT: Final = 1.3
"""If every sentence is filler, a greeting is likelier to be the point than a signature."""
SMALL_TALK: Final = 0.7
"""A row that the examples alone score this high is not learnt as a request."""
MAX_OWN_REQUESTS: Final = 500
FEW_WORDS: Final = 4
"""Beside so few, as in "great, thanks", what was dropped may be the point."""

_AFTER_COMMA: Final = re.compile(r"(?<=,) ")


@dataclass(frozen=True)
class Filler(Component, kind="filler"):
    """A classifier of sentences, fitted on `filler.toml` and on the user's own requests.

    A greeting is filler whether greetings are labelled as a class, as out of scope, or not at all.
    """

    head: KernelRidge

    @classmethod
    def fit(cls, examples: Sequence[Example], embedder: Embedder, speller: Speller) -> Self:
        """It learns only texts of one sentence, which it is never asked about. So nothing leaks."""
        texts, kinds = zip(*_examples(), strict=True)
        rows = Rows(embed(texts, [CachedEmbedder(embedder, user_cache())], clean), np.array(kinds))
        shuffled = (examples[at] for at in np.argsort(digests(texts_of(examples))))
        single = (row for row in shuffled if len(list(sentences(row.text, speller))) == 1)
        if own := list(islice(single, MAX_OWN_REQUESTS)):
            labels = np.array([DOMAIN if row.label else OTHER for row in own])
            requests = Rows(embed(texts_of(own), [embedder], clean), labels)
            rows += requests[_fit(rows)(requests.inputs).outputs.sum(axis=1) < SMALL_TALK]
        return cls(_fit(rows))

    def kinds(self, groups: Sequence[Sequence[str]], embedder: Embedder) -> list[Floats]:
        """For each group of sentences, their outputs for the three kinds of filler."""
        if not groups:
            return []
        vectors = embed([text for group in groups for text in group], [embedder], clean).vectors
        return np.split(self._outputs(vectors)[:, :DOMAIN], np.cumsum(list(map(len, groups)))[:-1])

    def are_filler(self, vectors: Floats) -> Mask:
        return _are_filler(self._outputs(vectors))

    def are_in_domain(self, vectors: Floats) -> Mask:
        return np.asarray(self._outputs(vectors)[:, DOMAIN] >= MIN_IN_DOMAIN)

    def _outputs(self, vectors: Floats) -> Floats:
        """The vectors may join several embedders', of which this one's is the first."""
        return self.head.outputs(unit_length(vectors[:, : self.head.landmarks.shape[1]]))


def restore_pasted(
    messages: Sequence[Message], filler: Filler, embedder: Embedder, speller: Speller
) -> None:
    """After nothing but a greeting, what was set aside is the request. After thanks it is not."""
    short = [each for each in messages if each.pasted and len(each.sentences) <= FEW_WORDS]
    for message, kinds in zip(
        short, filler.kinds([m.sentences for m in short], embedder), strict=True
    ):
        if kinds[:, OPENING].min() >= MIN_GREETING:
            message.sentences, message.pasted = [message.text], ""
            cut_sentences([message], speller)


def drop_filler(messages: Sequence[Message], filler: Filler, embedder: Embedder) -> None:
    """Keep the sentences that are not filler or, if all are, the one that is least so."""
    trimmed = [[_without(each, OPENING, CLOSING) for each in m.sentences] for m in messages]
    outputs = iter(filler.kinds([each for each in trimmed if each[1:]], embedder))
    for message, found in zip(messages, trimmed, strict=True):
        if found == message.sentences and not found[1:]:
            continue
        kinds = next(outputs) if found[1:] else np.zeros((1, DOMAIN))
        is_kept = ~_are_filler(kinds)
        message.has_request = bool(is_kept.any())
        is_kept[np.argmin(kinds @ [1, 1, SIGNATURE_WEIGHT])] |= not message.has_request
        polite = compress(message.sentences, is_kept | (kinds.argmax(axis=1) == CLOSING))
        with_closing = " ".join(_without(each, OPENING) for each in polite)
        own_words, message.sentences = message.body, list(compress(found, is_kept))
        message.with_filler = own_words if own_words != message.body else ""
        if with_closing != message.body and is_short(message) and "\n" not in message.text:
            message.with_closing = with_closing


def is_short(message: Message) -> bool:
    return len(words(message.body)) <= FEW_WORDS


def _without(sentence: str, *kinds: int) -> str:
    """Drop the examples of these kinds that a comma parts from the rest. It takes no embedding."""
    if not (clauses := _AFTER_COMMA.split(sentence))[1:]:
        return sentence
    kept = [clause for clause in clauses if _kind_of_example().get(_bare(clause)) not in kinds]
    return " ".join(kept).rstrip(",") if 0 < len(kept) < len(clauses) else sentence


@cache
def _examples() -> list[tuple[str, int]]:
    bundled = tomllib.loads(files(__package__).joinpath("filler.toml").read_text("utf-8"))
    return [
        (t, k) for name, k in KINDS.items() for t in re.split(r" \| |\n", bundled[name].strip())
    ]


@cache
def _kind_of_example() -> dict[str, int]:
    return {_bare(text): kind for text, kind in _examples() if kind in (OPENING, CLOSING)}


def _fit(rows: Rows) -> KernelRidge:
    return KernelRidge.fit(rows, np.eye(OTHER + 1, OTHER), seed=0)


def _are_filler(outputs: Floats) -> Mask:
    return np.asarray(outputs[:, :DOMAIN].sum(axis=1) >= MIN_FILLER)


def _bare(text: str) -> str:
    return " ".join(words(text.casefold()))
