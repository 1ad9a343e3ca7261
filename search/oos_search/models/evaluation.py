"""A finished model, measured on labelled rows."""

from collections.abc import Sequence

import numpy as np

from oos_search.data.examples import Example, labels_of, texts_of
from oos_search.data.faults import unknown_labels
from oos_search.progress import Progress
from oos_search.result import Figures
from oos_trainers.model import Model
from oos_trainers.text import digests


def evaluate(model: Model, examples: Sequence[Example]) -> Figures:
    """The model's error rates at its own threshold."""
    progress = Progress()
    for fault in unknown_labels(examples, model.classes, "evaluated"):
        progress.warn(fault)
    known = np.append(model.fitted.learnt_from, model.fitted.calibrated_on)
    if seen := np.isin(digests(texts_of(examples)), known).sum():
        progress.warn(
            f"Texts that trained, picked or calibrated the model flatter the figures: {seen}."
        )
    return Figures.of(model.score(texts_of(examples), labels_of(examples)), model.threshold)
