"""Groups rejected texts into topics: the intents that users want and the model lacks."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Final

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Inputs
from oos_trainers.core.text import clean, digests, is_unreadable, words
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.traffic.scored import ScoredTraffic, similarities

MAX_CLUSTERED: Final = 4000
MIN_TEXTS: Final = 5
NGRAM_SHARE: Final = 0.15
USUAL_COHESION: Final = 0.4
COHESION_ROWS: Final = 1500
KEYWORDS: Final = 5
MIN_LIFT: Final = 3
"""A keyword is this many times as common in its topic as in all the traffic."""
CHAT_STOP_WORDS: Final = (
    "did",
    "does",
    "dont",
    "im",
    "just",
    "ok",
    "pls",
    "plz",
    "u",
    "ur",
    "whats",
)
STOP_WORD_CLASSES: Final = 1 / 3
"""In any language, a word that this share of the classes use says nothing of a topic."""
BLOCK_TEXTS: Final = 4096


@dataclass(frozen=True)
class Topic:
    keywords: list[str]
    size: int
    texts: list[str]
    """All of its texts, the most typical first. A text that came twice is listed twice."""
    nearest_class: str

    @property
    def title(self) -> str:
        return ", ".join(self.keywords) or self.texts[0][:40]


def topics(traffic: ScoredTraffic, fitted: FittedClassifier) -> list[Topic]:
    """The topics, largest first. Scattered texts are in none.

    Nor are texts of an unknown language, which resemble each other only by their small words.
    """
    traffic = replace(traffic, is_rejected=traffic.is_rejected & ~traffic.is_foreign)
    sample = traffic.sample(traffic.is_rejected, MAX_CLUSTERED)
    if len(sample) < MIN_TEXTS:
        return []
    # Texts of one domain all look somewhat alike, so what they have in common is taken out.
    centre = traffic.inputs.vectors.mean(axis=0)
    if fitted.stored_rows:
        centre = (centre + fitted.stored_rows.vectors.mean(axis=0)) / 2
    groups = _groups(
        traffic, sample, centre, min_similarity=max(0.15, 0.85 * _cohesion(fitted, centre))
    )
    background = _word_counts(traffic, traffic.sample(np.ones_like(traffic.is_new), MAX_CLUSTERED))
    found, stop_words = [], _stop_words(fitted)
    for rows in groups:
        vectors = traffic.inputs.vectors[rows]
        rows = rows[np.argsort(-vectors @ vectors.mean(axis=0), kind="stable")]
        texts = [traffic.inputs.texts[row] for row in np.repeat(rows, traffic.counts[rows])]
        nearest_class = fitted.classes[np.bincount(traffic.best_class[rows]).argmax()]
        keywords = _keywords(_word_counts(traffic, rows[:200]), background, stop_words)
        found.append(Topic(keywords, len(texts), texts, nearest_class))
    return sorted(found, key=lambda topic: -topic.size)


def _centred(inputs: Inputs, centre: Floats) -> Inputs:
    return replace(inputs, vectors=unit_length(inputs.vectors - centre))


def _cohesion(fitted: FittedClassifier, centre: Floats) -> float:
    """The mean similarity of two rows of one label. It shows how narrow this bot's intents are."""
    if not fitted.stored_rows or len(fitted.classes) == 1:
        return USUAL_COHESION
    rows = fitted.stored_rows.rows()
    rows = rows[~rows.is_oos]
    rows = rows[np.argsort(digests(rows.inputs.texts))[:COHESION_ROWS]]
    is_pair = np.triu((rows.label_sets[:, None] == rows.label_sets).all(axis=2), k=1)
    within = similarities(_centred(rows.inputs, centre), NGRAM_SHARE)[is_pair]
    return float(within.mean()) if len(within) else USUAL_COHESION


def _groups(
    traffic: ScoredTraffic, sample: Ints, centre: Floats, min_similarity: float
) -> list[Ints]:
    """Cluster the sample by average linkage. Each other rejected text joins a near neighbour."""
    vectors, group_of = traffic.inputs.vectors, np.zeros(len(traffic.counts), np.int64)
    centred = _centred(traffic.inputs[sample], centre)
    distances = squareform(np.maximum(1 - similarities(centred, NGRAM_SHARE), 0), checks=False)
    group_of[sample] = fcluster(linkage(distances, "average"), 1 - min_similarity, "distance")
    large = np.flatnonzero(np.bincount(group_of[sample]) >= MIN_TEXTS)

    others = np.setdiff1d(np.flatnonzero(traffic.is_rejected), sample)
    others = others[[not is_unreadable(traffic.inputs.texts[row]) for row in others]]
    for block in np.array_split(others, 1 + len(others) // BLOCK_TEXTS):
        cosines = unit_length(vectors[block] - centre) @ centred.vectors.T
        is_near = cosines.max(axis=1) > min_similarity
        group_of[block] = np.where(is_near, group_of[sample[cosines.argmax(axis=1)]], 0)
    return [np.flatnonzero(group_of == group) for group in large]


def _word_counts(traffic: ScoredTraffic, rows: Ints) -> Counter[str]:
    """The number of texts that hold each word, as it was typed."""
    texts = (clean(traffic.inputs.texts[row]) for row in rows)
    return Counter(word for text in texts for word in dict.fromkeys(words(text)))


def _stop_words(fitted: FittedClassifier) -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # It takes a second to import.

    rows = fitted.stored_rows
    pairs = zip(rows.label_sets[:, 0].tolist(), rows.texts, strict=True) if rows else ()
    uses = {(label, word) for label, text in pairs for word in words(clean(text))}
    spread, enough = (
        Counter(word for _, word in uses),
        max(3, STOP_WORD_CLASSES * len(fitted.classes)),
    )
    return {*ENGLISH_STOP_WORDS, *CHAT_STOP_WORDS, *(w for w, n in spread.items() if n >= enough)}


def _keywords(counts: Counter[str], background: Counter[str], stop_words: set[str]) -> list[str]:
    """The words that add most to the divergence of a topic's words from the whole traffic's."""
    scale = background.total() / max(counts.total(), 1)

    def divergence(word: str) -> float:
        return counts[word] * math.log(scale * counts[word] / (background[word] + 1))

    # An apostrophe marks a contraction, such as "don't" or "qu'il".
    content = [w for w in counts if w not in stop_words and not {"'", "\u2019"} & set(w)]
    content = [w for w in content if any(map(str.isalpha, w))]  # A number names no topic.
    telling = [
        w for w in content if counts[w] > 1 and divergence(w) > counts[w] * math.log(MIN_LIFT)
    ]
    return sorted(telling or content, key=divergence, reverse=True)[:KEYWORDS]
