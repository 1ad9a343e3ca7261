"""Tells a message's requests from the greetings, thanks and signatures around them."""

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from oos_trainers.features.sentences import sentences, without_quotes
from oos_trainers.heads.kernel_ridge import KernelRidge

MAX_SENTENCES: Final = 20
MAX_CHARACTERS: Final = 1200
"""Of a longer message, only the sentences that are most like the learnt texts are embedded."""
SIGNATURE_WEIGHT: Final = 1.3
"""If every sentence is filler, a greeting is likelier to be the point than a signature."""
SHORT_REPLY: Final = 24
FEW_BYTES: Final = 12
"""In a short reply with little else, such as "great, thanks", the courtesy is the point."""
SMALL_TALK: Final = 0.7
"""A row that the examples alone score this high is not learnt as a request."""
MAX_OWN_REQUESTS: Final = 500
COURTESY, SIGNATURE, DOMAIN, OTHER = range(4)
"""The kinds of sentence. All but the last have an output."""
KINDS: Final = {"courtesy": COURTESY, "signature": SIGNATURE, "request": OTHER}
MIN_FILLER: Final = 0.45
"""A sentence is filler from this sum of the outputs for courtesy and for a signature."""
MIN_IN_DOMAIN: Final = 0.4

_AFTER_COMMA: Final = re.compile(r"(?<=,) ")


@dataclass(frozen=True)
class Filler(Component, kind="filler"):
    """A classifier of sentences, fitted on `filler.toml` and on the user's own requests.

    A greeting is filler whether greetings are labelled as a class, as out of scope, or not at all.
    """

    head: KernelRidge
    """Its outputs are for courtesy, for a signature, and for the domain of the in-scope rows."""
    courtesies: tuple[str, ...]
    """The examples of courtesy, as bare words. A comma is enough to part one from a request."""

    @classmethod
    def fit(cls, examples: Sequence[Example], embedder: Embedder) -> Self:
        """It learns only texts of one sentence, which it is never asked about. So nothing leaks."""
        bundled = tomllib.loads(files(__package__).joinpath("filler.toml").read_text("utf-8"))
        kinds = {kind: re.split(r" \| |\n", bundled[name].strip()) for name, kind in KINDS.items()}
        shared = CachedEmbedder(embedder, user_cache())
        inputs = embed([text for texts in kinds.values() for text in texts], [shared], clean)
        rows = Rows(inputs, np.repeat(list(kinds), list(map(len, kinds.values()))))
        shuffled = (examples[at] for at in np.argsort(digests(texts_of(examples))))
        single = (row for row in shuffled if len(list(sentences(row.text))) == 1)
        if own := list(islice(single, MAX_OWN_REQUESTS)):
            labels = np.array([DOMAIN if row.label else OTHER for row in own])
            requests = Rows(embed(texts_of(own), [embedder], clean), labels)
            rows += requests[_fit(rows)(requests.inputs).outputs.sum(axis=1) < SMALL_TALK]
        return cls(_fit(rows), tuple(map(_bare, kinds[COURTESY])))

    def strip(
        self, messages: Sequence[str], embedder: Embedder, familiarity: Callable[[str], float]
    ) -> list[list[str]]:
        """The sentences of each message that are not filler or, if all are, the least so."""
        found = [self._sentences(text, familiarity) for text in messages]
        if doubtful := [sentence for each in found if each[1:] for sentence in each]:
            outputs = iter(self.head(embed(doubtful, [embedder], clean)).outputs[:, :DOMAIN])
            found = [
                _requests(each, np.array([next(outputs) for _ in each])) if each[1:] else each
                for each in found
            ]
        return [
            [text] if len(text) <= SHORT_REPLY and len("".join(kept).encode()) < FEW_BYTES else kept
            for text, kept in zip(messages, found, strict=True)
        ]

    def are_filler(self, vectors: Floats) -> Mask:
        return np.asarray(self._outputs(vectors)[:, :DOMAIN].sum(axis=1) >= MIN_FILLER)

    def are_in_domain(self, vectors: Floats) -> Mask:
        return np.asarray(self._outputs(vectors)[:, DOMAIN] >= MIN_IN_DOMAIN)

    def _outputs(self, vectors: Floats) -> Floats:
        """The vectors may join several embedders', of which this one's is the first."""
        return self.head.outputs(unit_length(vectors[:, : self.head.landmarks.shape[1]]))

    def _sentences(self, message: str, familiarity: Callable[[str], float]) -> list[str]:
        found = dict.fromkeys(sentences(without_quotes(message)))
        readable = [each for each in found if any(map(str.isalnum, each))]
        kept = _most_familiar(readable, familiarity)
        return list(map(self._without_courtesies, kept)) or [message[:MAX_CHARACTERS]]

    def _without_courtesies(self, sentence: str) -> str:
        """This takes no embedding, so a text of one sentence is answered no slower."""
        clauses = _AFTER_COMMA.split(sentence)
        if not clauses[1:]:
            return sentence
        kept = [clause for clause in clauses if _bare(clause) not in self._courtesies]
        return " ".join(kept).rstrip(",") if 0 < len(kept) < len(clauses) else sentence

    @cached_property
    def _courtesies(self) -> frozenset[str]:
        return frozenset(self.courtesies)


def _fit(rows: Rows) -> KernelRidge:
    return KernelRidge.fit(rows, np.eye(OTHER + 1, OTHER), seed=0)


def _requests(found: list[str], outputs: Floats) -> list[str]:
    if (is_request := outputs.sum(axis=1) < MIN_FILLER).any():
        return list(compress(found, is_request))
    return [found[np.argmin(outputs @ [1, SIGNATURE_WEIGHT])]]


def _bare(text: str) -> str:
    return " ".join(words(text.casefold()))


def _most_familiar(found: list[str], familiarity: Callable[[str], float]) -> list[str]:
    if not found[1:] or (len(found) <= MAX_SENTENCES and sum(map(len, found)) <= MAX_CHARACTERS):
        return found
    order = np.argsort([-familiarity(each) for each in found], kind="stable")[:MAX_SENTENCES]
    fits = np.cumsum([len(found[at]) for at in order]) <= MAX_CHARACTERS
    return [found[at] for at in np.sort(order[fits])]
