"""Live texts with a model's answers, and how alike two of them are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.labels import Label
from oos_trainers.core.rows import Inputs, named
from oos_trainers.core.text import is_unreadable, twin_digests
from oos_trainers.features.ngrams import Ngrams
from oos_trainers.features.views import blend
from oos_trainers.metrics.scores import Scores
from oos_trainers.model.model import Model, read_blocks
from oos_trainers.reading.message import inputs_of, scores_of


@dataclass(frozen=True)
class ScoredTraffic:
    """Each distinct text once, with the number of times that it came."""

    inputs: Inputs
    counts: Ints
    best_class: Ints
    answers: list[Label]
    oos_score: Floats
    is_rejected: Mask
    is_ruled_out: Mask
    is_foreign: Mask
    """Whether the text is in a language that the model has not learnt."""
    is_new: Mask
    """Whether the model has not learnt the text."""

    @classmethod
    def of(cls, model: Model, texts: Sequence[str]) -> Self:
        counts, fitted = Counter(texts), model.fitted
        distinct, blocks, parts = sorted(counts, key=len), [], []
        for block, messages in read_blocks(model, distinct):
            readings = [message.main for message in messages]
            blocks.append(inputs_of(block, readings))
            parts.append(fitted.decision(scores_of(readings)))
        scores, speller = Scores.concatenate(parts), fitted.reader.speller
        return cls(
            Inputs.concatenate(blocks),
            np.array([counts[text] for text in distinct]),
            scores.best_class,
            named(scores.answers(fitted.threshold), fitted.classes),
            scores.oos_score,
            is_rejected=scores.is_rejected(fitted.threshold),
            is_ruled_out=scores.is_ruled_out,
            is_foreign=np.array([bool(speller and speller.is_foreign(text)) for text in distinct]),
            is_new=~fitted.has_label_for(distinct),
        )

    def sample(self, among: Mask, most: int) -> Ints:
        """The positions of some readable texts, without twins. Their hashes choose them."""
        rows = np.flatnonzero(among)
        keys = twin_digests(self.inputs.cleaned[row] for row in rows)
        distinct = rows[np.unique(keys, return_index=True)[1]]
        readable = (row for row in distinct if not is_unreadable(self.inputs.texts[row]))
        return np.array(list(islice(readable, most)), dtype=np.int64)


def similarities(inputs: Inputs, ngram_share: float) -> Floats:
    """The blend of the embeddings' and the character n-grams' cosines, for every pair of texts."""
    every = np.arange(len(inputs))
    ngrams = Ngrams.fit(inputs.cleaned).cosines_between(every, every)
    views = np.stack([inputs.vectors @ inputs.vectors.T, ngrams])
    return blend(views, [1 - ngram_share, ngram_share])
