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
from oos_trainers.training.problem import FOLDS, Problem
from oos_trainers.training.tuned_left_out import adapter_folds, rows_of_adapter

TARGETS: Final = ("class-means", "orthogonal-means", "ces", "random", "one-hot")
STRETCHES: Final = 5
"""An encoder is tuned in this many equal stretches. Between them, CES moves its codes."""
CES_STEP: Final = 0.15
REACH: Final = 0.5
"""About how much of the way to its target a short tuning moves a row."""
FORGETTING: Final = 0.25
"""A real encoder forgets as it moves. Its loss grows by about this share per squared distance."""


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
    its target. A left-out row with outputs z then moves from x to x + `REACH` z (targets - means),
    and is scored by its cosine to the nearest target. The means and the targets are those of the
    row's own adapter, as targets that knew of a row or an unseen class would flatter themselves.
    """
    width = (problem.train.inputs.widths or [None])[0]  # The first embedder is the one to tune.
    validation = problem.validation
    scored = unit_length((validation + validation[problem.can_be_unseen]).inputs.vectors[:, :width])
    folds = np.append(adapter_folds(problem), problem.unseen_folds)
    means_by_fold = []
    for rows in (rows_of_adapter(problem, fold).one_for_each_label() for fold in range(FOLDS)):
        means = class_means(unit_length(rows.inputs.vectors[:, :width]), rows.labels)
        means_by_fold.append((np.unique(rows.labels), means))

    def loss(kind: str) -> float:
        cosines, distances = np.full(outputs.mix.shape, -1.0), []
        for fold, (classes, means) in enumerate(means_by_fold):
            targets = start_targets(kind, means, random_codes[classes])
            for _ in range(STRETCHES - 1):
                targets = next_targets(kind, targets, targets)
            cells = np.ix_(folds == fold, classes)
            moved = scored[folds == fold] + REACH * outputs.mix[cells] @ (targets - means)
            cosines[cells] = unit_length(moved) @ targets.T
            distances.append(np.sum((targets - unit_length(means)) ** 2, axis=1).mean())
        iser = np.mean((cosines.argmax(axis=1) != outputs.labels)[~outputs.is_oos])
        curve = ErrorCurve(-cosines.max(axis=1), outputs.is_oos)
        return float(problem.objective.loss(curve, iser) * (1 + FORGETTING * np.mean(distances)))

    has_enough_axes = problem.n_classes <= scored.shape[1]
    losses = {kind: loss(kind) for kind in TARGETS if kind != "one-hot" or has_enough_axes}
    return dict(sorted(losses.items(), key=itemgetter(1)))


def _turned_toward(means: Floats, codes: Floats) -> Floats:
    """Rotate the codes to lie as near the means as they can (the orthogonal Procrustes problem).

    The encoder then has less to unlearn. One-hot codes become U V^T, where the means are U S V^T.
    """
    left, _, right = np.linalg.svd(codes.T @ means, full_matrices=False)
    return unit_length(codes @ left @ right).astype(np.float32)
