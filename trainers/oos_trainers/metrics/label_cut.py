"""The class score from which a class applies to a text, beside the text's best one."""

import numpy as np

from oos_trainers.core.label_sets import has_several, to_mask
from oos_trainers.metrics.scores import LabelledScores


def best_label_cut(scores: LabelledScores) -> float | None:
    """The cut with the best micro-F1 on the in-scope rows. None if no row has several labels."""
    if not has_several(scores.label_sets).any():
        return None
    rows = scores[~scores.is_oos]
    classes = np.arange(rows.class_scores.shape[1])
    is_label, is_best = to_mask(rows.label_sets, classes), np.equal.outer(rows.best_class, classes)
    values, n_labels = rows.class_scores[~is_best], int(is_label.sum())
    # With more further labels than this, most would be wrong.
    count = min(2 * n_labels, len(values))
    top = np.argpartition(-values, count - 1)[:count]
    top = top[np.argsort(-values[top])]
    hits = is_label[is_best].sum() + np.append(0, is_label[~is_best][top].cumsum())
    taken = np.argmax(hits / (n_labels + len(is_label) + np.arange(count + 1)))
    edges = [rows.class_scores.max(), *values[top], values[top[-1]]]
    return float(edges[taken] + edges[taken + 1]) / 2
