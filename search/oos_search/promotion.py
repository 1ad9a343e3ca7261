"""Whether a new version takes the alias `champion`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oos_search.data.examples import Example, labels_of, texts_of
from oos_search.tracking.registry import Registry, Version
from oos_trainers.curve import ErrorCurve
from oos_trainers.model import Model
from oos_trainers.objective import Objective
from oos_trainers.rows import OOS, class_indices
from oos_trainers.storage import load


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str


def challenge(
    registry: Registry, version: Version, validation: Sequence[Example], objective: Objective
) -> Verdict:
    """Compare on validation rows, because nothing may be picked on test rows."""
    with registry.lock:
        if champion := registry.champion(version.name):
            models = load(registry.folder(version)), load(registry.folder(champion))
            verdict = _compare(*models, validation, objective)
        else:
            verdict = Verdict(True, "there was no champion")
        if verdict.promoted:
            registry.crown(version)
    return verdict


def _compare(
    challenger: Model, champion: Model, examples: Sequence[Example], objective: Objective
) -> Verdict:
    scores = np.stack([model.honest_scores(texts_of(examples)) for model in (challenger, champion)])
    fresh = ~np.isnan(scores).any(axis=0)
    # Today's classes say what is in scope, for the champion too.
    is_oos = np.equal(class_indices(labels_of(examples), challenger.classes), OOS)[fresh]
    if is_oos.all() or not is_oos.any():
        return Verdict(False, "too few validation rows are new to both it and the champion")
    new, old = objective.error(ErrorCurve(scores[:, fresh], is_oos)).tolist()
    figures = f"{objective.upper()} {new:.3f} against the champion's {old:.3f}"
    return Verdict(new < old, f"{figures} on {fresh.sum()} rows that neither trained on")
