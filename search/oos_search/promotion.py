"""Whether a new version takes the alias `champion`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from oos_search.data.examples import Example, labels_of, texts_of
from oos_search.tracking.registry import Registry, Version
from oos_trainers.curve import ErrorCurve
from oos_trainers.model import Model
from oos_trainers.objective import Objective
from oos_trainers.storage import load
from oos_trainers.text import digests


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
    trained_on = np.concatenate([challenger.fitted.trained_on, champion.fitted.trained_on])
    fresh = list(compress(examples, ~np.isin(digests(texts_of(examples)), trained_on)))
    # Today's classes say what is in scope, for the champion too.
    labels = [label if label in challenger.classes else None for label in labels_of(fresh)]
    if None not in labels or not any(labels):
        return Verdict(False, "too few validation rows are new to both it and the champion")
    is_oos = np.array([label is None for label in labels])
    new, old = (
        float(objective.error(ErrorCurve(model.score(texts_of(fresh), labels).oos_score, is_oos)))
        for model in (challenger, champion)
    )
    figures = f"{objective.upper()} {new:.3f} against the champion's {old:.3f}"
    return Verdict(new < old, f"{figures} on {len(fresh)} rows that neither trained on")
