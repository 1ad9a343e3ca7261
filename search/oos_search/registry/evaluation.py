"""A finished model, measured on labelled rows."""

from collections.abc import Sequence

import numpy as np

from oos_search.data.faults import unknown_labels
from oos_search.process.progress import Progress
from oos_trainers.core.examples import Example, labels_of, texts_of
from oos_trainers.core.text import digests
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.metrics.summary import Metrics
from oos_trainers.model.model import Model


def evaluate(model: Model, examples: Sequence[Example]) -> Metrics:
    """The model's error rates at its own threshold."""
    progress = Progress()
    for fault in unknown_labels(examples, model.classes, "evaluated"):
        progress.warn(fault)
    known = np.append(model.fitted.learnt_from, model.fitted.calibrated_on)
    if seen := np.isin(digests(texts_of(examples)), known).sum():
        progress.warn(
            f"Texts that trained, picked or calibrated the model flatter the figures: {seen}."
        )
    return metrics_with_intervals(
        model.score(texts_of(examples), labels_of(examples)), model.threshold
    )
