"""Fits linear SVMs, each class against the rest, and the head of cbsSVM that is built on them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import Rows
from oos_trainers.core.text import normalise, words
from oos_trainers.heads.centre_similarity import CentreSimilarity, word_counts

ROCCHIO_OWN: Final = 16
ROCCHIO_OTHERS: Final = 4


def one_against_the_rest(
    features: Iterable[Floats], labels: Ints, cost: float, seed: int
) -> tuple[Floats, Floats]:
    """Fit one SVM per class, and return their weights and biases.

    `features` yields one feature matrix for each class, in class order.
    """
    from sklearn.svm import LinearSVC  # Predicting does not need it.

    if not labels.any():  # One of two classes is left out, so there is no rest.
        return np.zeros((1, next(iter(features)).shape[1])), np.zeros(1)

    machines = [
        LinearSVC(C=cost, class_weight="balanced", random_state=seed).fit(seen, labels == label)
        for label, seen in enumerate(features)
    ]
    weights = np.concatenate([machine.coef_ for machine in machines])
    return weights, np.concatenate([machine.intercept_ for machine in machines])


def fit_centre_similarity(
    rows: Rows, *, words_a_class: int, cost: float, seed: int
) -> CentreSimilarity:
    from sklearn.feature_selection import chi2  # It takes a second to import.
    from sklearn.preprocessing import normalize

    texts = rows.inputs.cleaned
    vocabulary = tuple(sorted({word for text in texts for word in words(normalise(text))}))
    counts = word_counts(texts, vocabulary)
    idf = 1 + np.log((1 + len(texts)) / (1 + np.bincount(counts.indices)))
    # Chi-square uses presence. With counts, one long document would decide its class's words.
    present, chosen, centres = counts.sign(), [], []
    for label in np.unique(rows.labels):
        own = rows.labels == label
        selected = np.argsort(-chi2(present, own)[0], kind="stable")[:words_a_class]
        vectors = normalize(counts[:, selected] * idf[selected]).tocsr()
        others = vectors[~own].sum(0) / max(np.sum(~own), 1)
        centre = ROCCHIO_OWN * vectors[own].mean(0) - ROCCHIO_OTHERS * others
        chosen.append(selected)
        centres.append(unit_length(centre))
    head = CentreSimilarity(
        vocabulary, idf, np.stack(chosen), np.stack(centres), np.empty(0), np.empty(0)
    )
    weights, bias = one_against_the_rest(head.similarities(counts), rows.labels, cost, seed)
    return replace(head, weights=weights, bias=bias)
