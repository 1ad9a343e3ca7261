"""The encodings that an encoder can be tuned toward, and their closed-form screen.

A target is a unit vector for each class, in the encoder's own space. So, unlike a head's codes, it
matters where the codes lie, and not only how far apart they are.
"""

from operator import itemgetter
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import class_means, unit_length
from oos_trainers.encodings.ces import push_apart
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.training.problem import Problem

TARGETS: Final = ("class-means", "orthogonal-means", "ces", "random", "one-hot")
STRETCHES: Final = 5
"""An encoder is tuned in this many equal stretches. Between them, CES moves its codes."""
CES_STEP: Final = 0.15


def start_targets(kind: str, means: Floats, random_codes: Floats) -> Floats:
    """The targets at the start of training, from the classes' mean embeddings."""
    means = unit_length(means)
    match kind:
        case "one-hot":
            return np.eye(*means.shape, dtype=np.float32)
        case "orthogonal-means":
            return _turned_toward(means, np.eye(len(means)))
        case "random":
            return _turned_toward(means, unit_length(random_codes))
        case _:
            return means


def next_targets(kind: str, targets: Floats, class_outputs: Floats) -> Floats:
    """The targets for the next stretch, given each class's mean embedding in the last one."""
    return unit_length(push_apart(targets, class_outputs, CES_STEP)) if kind == "ces" else targets


def screen_targets(
    problem: Problem, outputs: LinearOutputs, random_codes: Floats
) -> dict[str, float]:
    """Estimate the loss of each of `TARGETS` with no training. The best comes first.

    Ridge regression stands in for the encoder: it learns how far each class has to move to reach
    its target. A left-out row with outputs z then moves from x to x + z (targets - means), and is
    scored by its cosine to the nearest target.
    """
    rows, validation = problem.all_rows[~problem.all_rows.is_oos], problem.validation
    width = (rows.inputs.widths or [None])[0]  # The first embedder is the one that is tuned.
    means = class_means(unit_length(rows.inputs.vectors[:, :width]), rows.labels)
    scored = unit_length((validation + validation[~validation.is_oos]).inputs.vectors[:, :width])

    def loss(kind: str) -> float:
        targets = start_targets(kind, means, random_codes)
        for _ in range(STRETCHES - 1):
            targets = next_targets(kind, targets, targets)
        cosines = unit_length(scored + outputs.mix @ (targets - means)) @ targets.T
        cosines[outputs.is_absent] = -1
        iser = np.mean((cosines.argmax(axis=1) != outputs.labels)[~outputs.is_oos])
        return float(problem.objective.loss(ErrorCurve(-cosines.max(axis=1), outputs.is_oos), iser))

    has_enough_axes = len(means) <= means.shape[1]
    losses = {kind: loss(kind) for kind in TARGETS if kind != "one-hot" or has_enough_axes}
    return dict(sorted(losses.items(), key=itemgetter(1)))


def _turned_toward(means: Floats, codes: Floats) -> Floats:
    """Rotate the codes to lie as near the means as they can (the orthogonal Procrustes problem).

    The encoder then has less to unlearn. One-hot codes become U V^T, where the means are U S V^T.
    """
    left, _, right = np.linalg.svd(codes.T @ means, full_matrices=False)
    return unit_length(codes @ left @ right).astype(np.float32)
