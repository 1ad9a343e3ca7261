"""Fitting the head of cbsSVM: the words of each class, its Rocchio centre, and its SVM."""

from dataclasses import replace
from typing import Final

import numpy as np

from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import normalise, words
from oos_trainers.heads.centre_similarity import CentreSimilarity, word_counts
from oos_trainers.training.svm import one_against_the_rest

ROCCHIO_OWN: Final = 16
ROCCHIO_OTHERS: Final = 4


def fit_centre_similarity(
    rows: Rows, *, words_a_class: int, cost: float, seed: int
) -> CentreSimilarity:
    from sklearn.feature_selection import chi2  # It takes a second to import.

    texts = rows.inputs.cleaned
    vocabulary = tuple(sorted({word for text in texts for word in words(normalise(text))}))
    counts = word_counts(texts, vocabulary)
    idf = 1 + np.log((1 + len(texts)) / (1 + np.bincount(counts.indices)))
    # Chi-square uses presence. With counts, one long document would decide its class's words.
    present, chosen, centres = counts.sign(), [], []
    for label in np.unique(rows.labels):
        own = rows.labels == label
        selected = np.argsort(-chi2(present, own)[0], kind="stable")[:words_a_class]
        vectors = unit_length(counts[:, selected].toarray() * idf[selected])
        centre = ROCCHIO_OWN * vectors[own].mean(0) - ROCCHIO_OTHERS * vectors[~own].mean(0)
        chosen.append(selected)
        centres.append(unit_length(centre))
    head = CentreSimilarity(
        vocabulary, idf, np.stack(chosen), np.stack(centres), np.empty(0), np.empty(0)
    )
    weights, bias = one_against_the_rest(head.similarities(counts), rows.labels, cost, seed)
    return replace(head, weights=weights, bias=bias)
