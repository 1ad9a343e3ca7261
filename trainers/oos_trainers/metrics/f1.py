"""The two F-scores that the open-set literature reports."""

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.rows import OOS


def macro_f1(labels: Ints, answers: Ints) -> float:
    """The mean F1 of the classes that occur in either array, "out of scope" being one of them."""
    # scikit-learn has this, but importing it would cost every worker seconds.
    occurrences = np.bincount(np.concatenate([labels, answers]) - OOS)
    hits = np.bincount(labels[labels == answers] - OOS, minlength=len(occurrences))
    return float(np.mean(2 * hits[occurrences > 0] / occurrences[occurrences > 0]))


def pooled_f1(labels: Ints, answers: Ints) -> float:
    """Micro-averaged F1 of the known classes (Prakhya et al.). Correct rejections do not count."""
    hits = np.sum((labels == answers) & (labels != OOS))
    return float(2 * hits / max(np.sum(labels != OOS) + np.sum(answers != OOS), 1))
