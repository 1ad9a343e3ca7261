"""Linear support vector machines, each class against the rest."""

from collections.abc import Iterable

import numpy as np

from oos_trainers.core.arrays import Floats, Ints


def one_against_the_rest(
    features: Iterable[Floats], labels: Ints, cost: float, seed: int
) -> tuple[Floats, Floats]:
    """Fit one SVM per class, and return their weights and biases.

    `features` yields one feature matrix for each class, in class order.
    """
    from sklearn.svm import LinearSVC  # Predicting does not need it.

    machines = [
        LinearSVC(C=cost, class_weight="balanced", random_state=seed).fit(seen, labels == label)
        for label, seen in enumerate(features)
    ]
    weights = np.concatenate([machine.coef_ for machine in machines])
    return weights, np.concatenate([machine.intercept_ for machine in machines])
