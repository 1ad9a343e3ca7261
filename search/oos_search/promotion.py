"""Whether a new version takes the alias `champion`."""

from dataclasses import dataclass

import numpy as np

from oos_search.calibration import Calibration
from oos_search.data.examples import labels_of, texts_of
from oos_search.tracking.registry import Registry, Version
from oos_trainers.curve import ErrorCurve
from oos_trainers.model import Model
from oos_trainers.stand_ins import FEWEST_OOS_ROWS
from oos_trainers.storage import load


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str


def challenge(registry: Registry, version: Version, calibration: Calibration) -> Verdict:
    """Compare on validation rows, because nothing may be picked on test rows."""
    with registry.lock:
        champion = registry.champion(version.name)
        if champion == version:
            return Verdict(True, "it was promoted before the search was interrupted")
        if champion:
            models = load(registry.folder(version)), load(registry.folder(champion))
            verdict = _compare(*models, calibration)
        else:
            verdict = Verdict(True, "there was no champion")
        if verdict.promoted:
            registry.crown(version)
    return verdict


def _compare(challenger: Model, champion: Model, calibration: Calibration) -> Verdict:
    texts, labels = texts_of(calibration.examples), labels_of(calibration.examples)
    both = [model.score_unseen(texts, labels) for model in (challenger, champion)]
    fresh = ~np.isnan(both[0].oos_score + both[1].oos_score)
    # Today's classes say what is in scope, for the champion too.
    is_oos = both[0].is_oos[fresh]
    if is_oos.all():
        return Verdict(False, "too few validation rows are new to both it and the champion")
    if is_oos.sum() >= FEWEST_OOS_ROWS:
        rate = calibration.objective.upper()
        curves = ErrorCurve(np.stack([scored.oos_score[fresh] for scored in both]), is_oos)
        new, old = calibration.objective.error(curves).tolist()
    else:
        rate = "ISER"
        new, old = (np.mean((s.best_class != s.labels)[fresh][~is_oos]).item() for s in both)
    figures = f"{rate} {new:.3f} against the champion's {old:.3f}"
    return Verdict(new < old, f"{figures} on {fresh.sum()} rows that neither trained on")
